package events

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"
)

// MaxRecordBytes bounds one record. CloudTrail's and EventBridge's own limit is 1 MB.
const MaxRecordBytes = 4 << 20

var errRecordTooLarge = fmt.Errorf("larger than the limit of %d MiB for one record", MaxRecordBytes>>20)

const (
	fillBytes = 32 << 10
	// serveBytes is small because the decoder's read-ahead is thrown away after each top-level value.
	serveBytes = 4 << 10
)

// tape keeps its input from the start of the current record, so that reading can resume behind a broken one.
type tape struct {
	src io.Reader
	// err is what ended src: io.EOF or a failure.
	err error
	// kept is the input from offset start, which is on the given line. It lies within store.
	kept, store []byte
	start       int64
	line        int
	// served is how much of kept has been read.
	served int
}

func (t *tape) Read(p []byte) (int, error) {
	if t.served >= MaxRecordBytes {
		return 0, errRecordTooLarge
	}
	if t.served == len(t.kept) && !t.fill() {
		return 0, t.err
	}
	n := copy(p[:min(len(p), serveBytes)], t.kept[t.served:])
	t.served += n
	return n, nil
}

func (t *tape) fill() bool {
	for t.err == nil {
		if len(t.kept) == cap(t.kept) {
			t.store = slices.Grow(t.store, 2*len(t.kept)+fillBytes)
			t.kept = append(t.store, t.kept...)
		}
		var n int
		n, t.err = t.src.Read(t.kept[len(t.kept):cap(t.kept)])
		if t.kept = t.kept[:len(t.kept)+n]; n > 0 {
			return true
		}
	}
	return false
}

// drop forgets the next n bytes.
func (t *tape) drop(n int) {
	t.line += bytes.Count(t.kept[:n], []byte{'\n'})
	t.kept, t.start, t.served = t.kept[n:], t.start+int64(n), max(t.served-n, 0)
}

// dropTo forgets the input before an offset that has been read.
func (t *tape) dropTo(offset int64) { t.drop(int(offset - t.start)) }

// skip drops leading characters of the set, and reports whether any input is left.
func (t *tape) skip(set string) bool {
	for {
		t.drop(len(t.kept) - len(bytes.TrimLeft(t.kept, set)))
		if utf8.FullRune(t.kept) || !t.fill() {
			return len(t.kept) > 0
		}
	}
}

// seek drops the input before the next match, which must be shorter than 256 bytes.
// It gives up when that lies further away than any record is long.
func (t *tape) seek(pattern *regexp.Regexp) bool {
	for limit := t.start + MaxRecordBytes; t.start < limit; {
		if match := pattern.FindIndex(t.kept); match != nil {
			t.drop(match[0])
			return true
		}
		t.drop(max(len(t.kept)-256, 0))
		if !t.fill() {
			t.drop(len(t.kept))
			return true
		}
	}
	return false
}
