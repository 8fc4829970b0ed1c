package events

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/clustersweep/clustersweep/shared/textin"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// MaxExpansion bounds how many times its own size a gzipped file may unpack to. CloudTrail's files reach about 20.
const MaxExpansion = 400

// ErrNoFiles means that a folder holds no file with a wanted extension.
var ErrNoFiles = errors.New("the folder holds no file to read")

// Extensions are those of the files that hold events.
func Extensions() []string { return []string{".json", ".jsonl", ".ndjson"} }

// ReadPaths yields the events of files, folders and standard input, in order. No path means standard input.
// Whatever cannot be read yields an error, and reading goes on.
func (r *Reader) ReadPaths(paths []string, stdin io.Reader) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for path, err := range Files(paths, Extensions()) {
			more := true
			if err == nil {
				err = WithText(path, stdin, func(name string, text io.Reader) error {
					r.Read(name, text)(func(event Event, broken error) bool {
						more = yield(event, broken)
						return more
					})
					return nil
				})
			}
			if !more || (err != nil && !yield(Event{}, err)) {
				return
			}
		}
	}
}

// Files yields each path, or for a folder the files below it that have one of the extensions, gzipped or not.
// It passes over hidden files and CloudTrail's digests. No path means standard input.
func Files(paths, extensions []string) iter.Seq2[string, error] {
	if len(paths) == 0 {
		paths = []string{Stdin}
	}
	return func(yield func(string, error) bool) {
		for _, path := range paths {
			if info, err := os.Stat(path); path != Stdin && err == nil && info.IsDir() {
				if !walk(path, extensions, yield) {
					return
				}
			} else if !yield(path, nil) {
				return
			}
		}
	}
}

func walk(folder string, extensions []string, yield func(string, error) bool) bool {
	found, more := false, true
	err := fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			more = yield("", fmt.Errorf("%s: %w", folder, err))
		case path != "." && passedOver(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir() && !passedOver(entry.Name()) && hasExtension(path, extensions):
			found, more = true, yield(filepath.Join(folder, path), nil)
		}
		if !more {
			return fs.SkipAll
		}
		return nil
	})
	if err == nil && !found {
		err = fmt.Errorf("%s: %w (%s, gzipped or not)", folder, ErrNoFiles, strings.Join(extensions, ", "))
	}
	return more && (err == nil || yield("", err))
}

func passedOver(name string) bool {
	return strings.HasPrefix(name, ".") || strings.Contains(name, "CloudTrail-Digest")
}

func hasExtension(path string, extensions []string) bool {
	return slices.Contains(extensions, filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")))
}

// WithText opens a file or standard input, unpacks it if it is gzipped, and hands it to use as UTF-8.
// The text cannot be read after use returns.
func WithText(path string, stdin io.Reader, use func(name string, text io.Reader) error) (err error) {
	name, source := "standard input", stdin
	if path != Stdin {
		file, openErr := os.Open(path)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		name, source = path, file
	}
	u := unpackers.Get().(*unpacker) //nolint:forcetypeassert // The pool holds nothing else.
	defer unpackers.Put(u)
	if source, err = u.open(source); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return use(name, textin.NewReader(source))
}

// unpacker's buffers are reused, since most of CloudTrail's files are smaller than they are.
type unpacker struct {
	buffered *bufio.Reader
	gzip     gzip.Reader
}

var unpackers = sync.Pool{New: func() any { return &unpacker{buffered: bufio.NewReaderSize(nil, fillBytes)} }}

func (u *unpacker) open(source io.Reader) (io.Reader, error) {
	packed := &counter{Reader: source}
	u.buffered.Reset(packed)
	magic, err := u.buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) != "\x1f\x8b" {
		return u.buffered, nil
	}
	if err := u.gzip.Reset(u.buffered); err != nil {
		return nil, damaged(err)
	}
	return &bombGuard{packed: packed, unpacked: counter{Reader: &u.gzip}}, nil
}

func damaged(err error) error { return errors.New("the gzip data is damaged: " + err.Error()) }

type counter struct {
	io.Reader
	bytes int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes += int64(n)
	return n, err
}

// bombGuard refuses data that unpacks further than real files do.
type bombGuard struct {
	packed   *counter
	unpacked counter
}

func (g *bombGuard) Read(p []byte) (int, error) {
	if g.unpacked.bytes > MaxExpansion*g.packed.bytes {
		return 0, fmt.Errorf("it unpacks to more than %d times its size; unpack it yourself if you trust it", MaxExpansion)
	}
	n, err := g.unpacked.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}
