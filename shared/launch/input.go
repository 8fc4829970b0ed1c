package launch

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/prose"
)

const (
	maxProblems = 100
	// Each file in hand can hold a few copies of a record of the largest size.
	maxFilesAtOnce = 4
	filesAhead     = 16
	sniffBytes     = 4 << 10
)

// Ended is an instance that an event showed being terminated.
type Ended struct{ Account, Region, Instance string }

// Input gathers the failures of many sources. Its methods may be called concurrently; its fields are for afterwards.
type Input struct {
	// Keep, if set, selects failures.
	Keep func(*Failure) bool

	Tally Tally
	// Ended holds at most MaxCases instances.
	Ended map[Ended]bool
	// Events counts the events read, of which Unrelated tell of no failed launch; Logs counts the files read as text.
	Events, Unrelated, Logs int
	// Problems are the first of the Broken records and files, sorted by ReadPaths.
	Problems []string
	Broken   int

	mutex sync.Mutex
}

// ReadPaths reads files, folders and standard input, each of events or of log text. It fails only if ctx ends.
func (in *Input) ReadPaths(ctx context.Context, paths []string, stdin io.Reader) error {
	files := make(chan string, filesAhead)
	var readers sync.WaitGroup
	// A goroutine for each file would spend longer on growing its stack than on a small file.
	for range min(runtime.GOMAXPROCS(0), maxFilesAtOnce) {
		readers.Go(func() {
			for path := range files {
				in.problem(events.WithText(path, stdin, func(name string, text io.Reader) error {
					return in.read(name, untilDone{ctx.Err, text})
				}))
			}
		})
	}
	for path, err := range events.Files(paths, append(events.Extensions(), ".log", ".txt")) {
		if ctx.Err() != nil {
			break
		} else if err != nil {
			in.problem(err)
			continue
		}
		files <- path
	}
	close(files)
	readers.Wait()
	slices.SortStableFunc(in.Problems, func(a, b string) int { return strings.Compare(fileOf(a), fileOf(b)) })
	return ctx.Err()
}

func fileOf(problem string) string {
	file, _, _ := strings.Cut(problem, ": ")
	return file
}

type untilDone struct {
	ended func() error
	io.Reader
}

func (r untilDone) Read(p []byte) (int, error) {
	if err := r.ended(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

var (
	eventMember = regexp.MustCompile(`"(?:eventVersion|eventName|detail-type|CloudTrailEvent)\\?"\s*:`)
	jsonLine    = regexp.MustCompile(`(?m)^\s*(?:\{|\[\s*(?:[{\["\]]|$))`)
	logMember   = regexp.MustCompile(`"(?:level|msg|message|log|apiVersion)"\s*:`)
	jsonName    = regexp.MustCompile(`(?i)\.(?:nd)?jsonl?(?:\.gz)?$`)
	csvHeader   = regexp.MustCompile(`^[^\n]*Event source"?[,;]"?Event name`)
)

func (in *Input) read(name string, text io.Reader) error {
	buffered := bufio.NewReaderSize(text, sniffBytes)
	// Any other error comes again when the content is read.
	head, err := buffered.Peek(sniffBytes)
	if len(bytes.TrimSpace(head)) == 0 && errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: it is empty", name)
	}
	isEvents, firstJSON := eventMember.Match(head), jsonLine.FindIndex(head)
	switch {
	case isEvents && firstJSON != nil,
		!logMember.Match(head) && !bytes.Contains(head, []byte{0}) && (jsonName.MatchString(name) || firstJSON != nil && firstJSON[0] == 0):
		in.ReadEvents(name, buffered)
		return nil
	case isEvents || csvHeader.Match(head):
		return fmt.Errorf("%s: these are CloudTrail events, but not as JSON; download them as JSON, or use --output json", name)
	}
	in.locked(func() { in.Logs++ })
	if err := ReadLog(buffered, in.Add); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// ReadEvents reads UTF-8 text that holds events.
func (in *Input) ReadEvents(name string, text io.Reader) {
	reader := events.Reader{Want: Concerns}
	for event, err := range reader.Read(name, text) {
		if err != nil {
			in.problem(err)
		} else if err := in.addEvent(event); err != nil {
			in.problem(&events.RecordError{File: name, Position: reader.At, Err: err})
		}
	}
	in.locked(func() { in.Events, in.Unrelated = in.Events+reader.Skipped, in.Unrelated+reader.Skipped })
}

func (in *Input) addEvent(event events.Event) error {
	failures, failuresErr := FromEvent(event)
	instance, dyingErr := Dying(event)
	in.Add(failures...)
	in.locked(func() {
		if in.Events++; len(failures) == 0 {
			in.Unrelated++
		}
		if in.Ended == nil {
			in.Ended = map[Ended]bool{}
		}
		if instance != "" && len(in.Ended) < MaxCases {
			in.Ended[Ended{prose.Cut(event.Account, maxName), prose.Cut(event.Region, maxName), prose.Cut(instance, maxName)}] = true
		}
	})
	return errors.Join(failuresErr, dyingErr)
}

// Add counts the failures that Keep selects.
func (in *Input) Add(failures ...Failure) {
	for _, f := range failures {
		if in.Keep == nil || in.Keep(&f) {
			in.locked(func() { in.Tally.Add(f) })
		}
	}
}

func (in *Input) problem(err error) {
	if err == nil {
		return
	}
	in.locked(func() {
		if in.Broken++; len(in.Problems) < maxProblems {
			in.Problems = append(in.Problems, err.Error())
		}
	})
}

func (in *Input) locked(change func()) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	change()
}
