package events

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
)

const (
	// MaxNesting bounds how deep lists of events lie within one another. Real files reach 2.
	MaxNesting = 8
	// MaxBrokenRecords is how many broken records one file may have before the rest of it is given up.
	MaxBrokenRecords = 1000
)

// RecordError names a record that could not be read.
type RecordError struct {
	File string
	Position
	Err error
}

// Position is where a record begins. Both numbers start at 1.
type Position struct{ Line, Record int }

func (e *RecordError) Error() string {
	return fmt.Sprintf("%s: line %d, record %d: %v", e.File, e.Line, e.Record, e.Err)
}

func (e *RecordError) Unwrap() error { return e.Err }

// Reader streams events out of envelopes, bare records, arrays, JSON Lines, Records files and lookup-events output.
// Its zero value yields every event. It is not for concurrent use.
type Reader struct {
	// Want, if set, selects events by source and by call name or detail type, before they are decoded.
	Want func(source, name string) bool
	// Skipped counts the events that Want turned down.
	Skipped int
	// At is the position of the event last yielded.
	At Position
}

// Read yields the events of UTF-8 text. A broken record yields a *RecordError, and reading goes on behind it.
func (r *Reader) Read(file string, text io.Reader) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		r.At = Position{}
		b := spareBuffers.Get().(*buffers) //nolint:forcetypeassert // The pool holds nothing else.
		defer spareBuffers.Put(b)
		b.tape = tape{src: text, line: 1, store: b.tape.store}
		s := scanner{Reader: r, buffers: b, file: file, yield: yield}
		s.run()
	}
}

// Decode reads a message that holds exactly one event, such as the body of an SQS message.
func Decode(body []byte) (Event, error) {
	var found []Event
	for event, err := range new(Reader).Read("", bytes.NewReader(body)) {
		if err != nil {
			return Event{}, errors.Unwrap(err)
		}
		found = append(found, event)
	}
	if len(found) != 1 {
		return Event{}, fmt.Errorf("the message holds %d events instead of one", len(found))
	}
	return found[0], nil
}
