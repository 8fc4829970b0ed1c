package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/clustersweep/clustersweep/shared/textin"
	"github.com/clustersweep/clustersweep/shared/yamlin"
)

const (
	// FileName is the usual name of the settings file.
	FileName = "clustersweep.yaml"
	// MaxFileSize leaves room for an override in each of several thousand accounts.
	MaxFileSize = 1 << 20
	maxProblems = 20
)

// Find gives the settings file of the working folder, or nothing if it has none. It refuses a misnamed one,
// since going on without its exclusions could remove what it was written to keep.
func Find() (string, error) {
	for _, name := range []string{FileName, "clustersweep.yml", ".clustersweep.yaml", ".clustersweep.yml", FileName + ".txt"} {
		if _, err := os.Lstat(name); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if name != FileName {
			return "", fmt.Errorf("%s is not read under that name; rename it to %s", name, FileName)
		}
		return name, nil
	}
	return "", nil
}

// Load reads a settings file. A missing one gives an error that wraps fs.ErrNotExist.
func Load(path string) (*Settings, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the settings: %w", err)
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, fmt.Errorf("reading the settings: %w", err)
	}
	return Parse(path, data)
}

// Parse reads settings over the defaults. Its error has a line for each problem, as name:line: message.
func Parse(name string, data []byte) (*Settings, error) {
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB for settings", name, MaxFileSize>>20)
	}
	root, err := onlyDocument(name, data)
	if err != nil {
		return nil, err
	}
	settings := Default()
	reader := decoder{file: name, lines: map[string]int{}}
	reader.decode(root, reflect.ValueOf(settings).Elem(), "", "")
	if len(reader.problems) == 0 {
		settings.crossCheck(func(path string, err error) { reader.report(reader.lines[path], path, err) })
	}
	if len(reader.problems) > 0 {
		return nil, errors.Join(reader.problems...)
	}
	return settings, nil
}

func onlyDocument(name string, data []byte) (*yaml.Node, error) {
	text, err := io.ReadAll(textin.NewReader(bytes.NewReader(data)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	documents, err := yamlin.Documents(text)
	switch {
	case err != nil && strings.Contains(err.Error(), "begins an alias"):
		return nil, fmt.Errorf(`%w; put quotes around a glob that begins with a star, as in "*-prod"`, yamlin.InFile(name, err))
	case err != nil:
		return nil, yamlin.InFile(name, err)
	case len(documents) == 0:
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	case len(documents) == 1:
		return documents[0].Node, nil
	}
	return nil, fmt.Errorf("%s:%d: a second document begins; the settings are one, so remove the --- above", name, documents[1].Line)
}
