package events

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// scanner is the state of reading one file. It walks the tokens itself, since decoding each record into a struct
// is five times slower and cannot go on behind a syntax error.
type scanner struct {
	*Reader
	*buffers
	file  string
	yield func(Event, error) bool
	// base is the offset at which dec began to read the tape.
	base   int64
	broken int
	// brokenAt is the offset of the last syntax error, which a record and its envelope both run into.
	brokenAt int64
}

// buffers pass from one file or message to the next.
type buffers struct {
	tape tape
	// inner reads an event that another wraps.
	dec, inner jsontext.Decoder
	record     record
}

var spareBuffers = sync.Pool{New: func() any { return new(buffers) }}

var (
	errStopped = errors.New("reading stopped")
	errTooDeep = fmt.Errorf("lists of events are nested deeper than the limit of %d", MaxNesting)

	lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

	// recordStart finds an object at the start of a line, or one that opens the way AWS's, sorted or trimmed records do.
	recordStart = regexp.MustCompile(`\n\{|\{\s*"(?:event(?:Version|ID|Name|Source|Time)|EventId|additionalEventData|awsRegion|version"\s*:\s*"0)"`)
)

const whitespace = " \t\r\n"

func (s *scanner) run() {
	// Files joined with cat keep their byte-order marks.
	between := whitespace + ",\ufeff"
	for s.tape.skip(between) {
		s.base, s.tape.served = s.tape.start, 0
		s.dec.Reset(&s.tape, lenient...)
		err := s.value(0, false)
		if err == nil {
			s.tape.dropTo(s.base + s.dec.InputOffset())
			continue
		}
		if !s.resume(err) {
			return
		}
		// Reading may now be inside a list, whose closing brackets are yet to come.
		between = whitespace + ",\ufeff]}"
	}
	if !errors.Is(s.tape.err, io.EOF) {
		s.At = Position{s.tape.line, s.At.Record + 1}
		s.giveUp(s.tape.err)
	}
}

// resume reports a failure and moves on to the next record, if there can be one.
func (s *scanner) resume(err error) bool {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, errStopped):
		return false
	case errors.Is(err, errRecordTooLarge):
		return s.giveUp(errRecordTooLarge)
	case s.tape.err != nil && errors.Is(err, s.tape.err) && !errors.Is(err, io.EOF):
		return s.giveUp(s.tape.err)
	case !isSyntax:
		return s.giveUp(err)
	}
	step := 1
	if at := s.base + syntax.ByteOffset + 1; at == s.brokenAt {
		s.At.Record--
		step = max(int(at-1-s.tape.start), 1)
	} else if s.brokenAt = at; s.reject(plainSyntaxError(syntax)) != nil {
		return false
	}
	s.tape.drop(min(step, len(s.tape.kept)))
	return s.tape.seek(recordStart) || s.giveUp(errRecordTooLarge)
}

func plainSyntaxError(syntax *jsontext.SyntacticError) error {
	if errors.Is(syntax, io.ErrUnexpectedEOF) {
		return errors.New("the JSON is cut short")
	}
	return fmt.Errorf("not valid JSON: %w", syntax.Err)
}

func (s *scanner) giveUp(cause error) bool {
	s.yield(Event{}, &RecordError{s.file, s.At, fmt.Errorf("%w; the rest was not read", cause)})
	return false
}

// reject reports the current record as broken.
func (s *scanner) reject(cause error) error {
	if s.broken++; s.broken > MaxBrokenRecords {
		s.giveUp(fmt.Errorf("more than %d broken records", MaxBrokenRecords))
		return errStopped
	}
	return s.emit(Event{}, &RecordError{s.file, s.At, cause})
}

func (s *scanner) emit(event Event, err error) error {
	if !s.yield(event, err) {
		return errStopped
	}
	return nil
}

// value reads one record, or one container of them. In the place of a list, anything else is an empty one.
func (s *scanner) value(depth int, forList bool) error {
	kind := s.dec.PeekKind()
	s.tape.dropTo(s.base + s.dec.InputOffset())
	s.tape.drop(len(s.tape.kept) - len(bytes.TrimLeft(s.tape.kept, whitespace+",:")))
	s.At = Position{s.tape.line, s.At.Record + 1}
	switch {
	case depth > MaxNesting:
		return errTooDeep
	case kind == '[':
		s.At.Record--
		return s.list(depth)
	case kind == '{':
		return s.object(depth, forList)
	}
	raw, err := s.dec.ReadValue()
	switch {
	case err != nil:
		return err
	case forList:
		s.At.Record--
		return nil
	case kind == '"' && depth > 0: // lookup-events --query 'Events[].CloudTrailEvent'
		s.record.reset()
		s.record.set(&s.record.quoted, raw)
		return s.deliver()
	case depth > 0: // The list around it is sound, so there is no need to search for the next record.
		return s.reject(errNotAnEvent)
	}
	return &jsontext.SyntacticError{ByteOffset: s.dec.InputOffset(), Err: errors.New("expected an object or a list")}
}

func (s *scanner) list(depth int) error {
	if _, err := s.dec.ReadToken(); err != nil {
		return err
	}
	for s.dec.PeekKind() != ']' {
		if err := s.value(depth+1, false); err != nil {
			return err
		}
	}
	_, err := s.dec.ReadToken()
	return err
}

func (s *scanner) object(depth int, forList bool) error {
	container := false
	s.record.reset()
	err := s.members(&s.dec, func() error {
		if !container {
			container = true
			s.At.Record--
		}
		return s.value(depth+1, true)
	})
	if err != nil || container || forList && len(s.record.filled) == 0 {
		return err
	}
	return s.deliver()
}

// members reads an object into the record. It calls list to read a member that holds further events.
func (s *scanner) members(dec *jsontext.Decoder, list func() error) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for dec.PeekKind() != '}' {
		name, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if holdsEvents(name) {
			err = list()
		} else {
			err = s.keep(dec, s.record.member(name))
		}
		if err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

func holdsEvents(name []byte) bool {
	switch string(name) {
	case `"Records"`, `"Events"`, `"events"`, `"Messages"`:
		return true
	}
	return false
}

func (s *scanner) keep(dec *jsontext.Decoder, into *member) error {
	value, err := dec.ReadValue()
	if err == nil && into != nil {
		s.record.set(into, value)
	}
	return err
}

// deliver yields the record that has been read, if it is wanted.
func (s *scanner) deliver() error {
	if err := s.unwrap(); err != nil {
		return s.reject(err)
	}
	source, name := s.record.identity()
	if name == "" {
		return s.reject(errNotAnEvent)
	}
	if s.Want != nil && !s.Want(source, name) {
		s.Skipped++
		return nil
	}
	event, err := s.record.event()
	if err != nil {
		return s.reject(err)
	}
	return s.emit(event, nil)
}

// unwrap replaces the record by the event that it quotes, and adds the call that an envelope carries.
func (s *scanner) unwrap() error {
	if quoted := s.record.quoted.text(); strings.HasPrefix(strings.TrimSpace(quoted), "{") {
		s.record.reset()
		if err := s.merge([]byte(quoted)); err != nil {
			return err
		}
	}
	if !s.record.wrapsCall() {
		return nil
	}
	return s.merge(s.record.detail.object())
}

func (s *scanner) merge(object []byte) error {
	s.inner.Reset(bytes.NewBuffer(object), lenient...)
	err := s.members(&s.inner, s.inner.SkipValue)
	if syntax, found := errors.AsType[*jsontext.SyntacticError](err); found {
		return fmt.Errorf("the event inside it: %w", plainSyntaxError(syntax))
	}
	return err
}
