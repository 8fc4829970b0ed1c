package cli

import (
	"fmt"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/safetext"
)

// Where a line cannot be redrawn, as in a CI log, progress takes a new one at most this often.
const progressInterval = 3 * time.Second

// statusLine shares standard error between notes, which stay, and progress, which gives way.
type statusLine struct {
	stream Stream
	mutex  sync.Mutex
	shown  bool
	last   time.Time
}

func newStatusLine(stream Stream) *statusLine { return &statusLine{stream: stream, last: time.Now()} }

// notef writes one line on standard error.
func (a *app) notef(format string, args ...any) {
	a.status.note(safetext.Line(fmt.Sprintf(format, args...)))
}

// progress says what long work is doing. It may be called concurrently.
func (a *app) progress(message string) { a.status.update(safetext.Line(message)) }

// note wraps a message only on a terminal, so that in a log it stays one line to search for.
func (s *statusLine) note(message string) {
	s.clear()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.stream.Terminal {
		message = report.Wrap(message, s.stream.Style.Width)
	}
	fmt.Fprintln(s.stream, message)
}

func (s *statusLine) update(message string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.stream.Terminal {
		s.shown = true
		fmt.Fprint(s.stream, "\r", ansi.EraseLineRight, ansi.Truncate(message, s.stream.Style.Width-1, "..."))
	} else if time.Since(s.last) >= progressInterval {
		s.last = time.Now()
		fmt.Fprintln(s.stream, message)
	}
}

func (s *statusLine) clear() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.shown {
		s.shown = false
		fmt.Fprint(s.stream, "\r", ansi.EraseLineRight)
	}
}
