package bootstrapca

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/textproto"
	"regexp"

	"github.com/pelletier/go-toml/v2"

	"github.com/clustersweep/clustersweep/shared/yamlin"
)

// The errors of these libraries quote the text, so none is passed on.

func (s *search) readMIME(text []byte) error {
	body := bufio.NewReader(bytes.NewReader(bytes.TrimSpace(text)))
	header, err := textproto.NewReader(body).ReadMIMEHeader()
	if err != nil {
		return yamlin.Errorf(1, "the MIME headers are malformed")
	}
	_, parameters, err := mime.ParseMediaType(header.Get("Content-Type"))
	if err != nil || parameters["boundary"] == "" {
		content, err := io.ReadAll(body)
		if err != nil {
			return err
		}
		return s.read(content)
	}
	return s.readMIMEParts(text, multipart.NewReader(body, parameters["boundary"]))
}

func (s *search) readMIMEParts(text []byte, parts *multipart.Reader) error {
	for number := 1; ; number++ {
		part, err := parts.NextPart()
		// A bare EOF is the closing boundary; one that is wrapped means that no boundary was found.
		if err == io.EOF { //nolint:errorlint // See above.
			return nil
		}
		var content []byte
		if err == nil {
			content, err = io.ReadAll(part)
		}
		if err != nil {
			return yamlin.Errorf(bytes.Count(bytes.TrimSpace(text), []byte("\n"))+1, "MIME part %d is malformed, or a boundary line is missing", number)
		}
		if _, nested, err := mime.ParseMediaType(part.Header.Get("Content-Type")); err == nil && nested["boundary"] != "" {
			content = fmt.Appendf(nil, "Content-Type: %s\n\n%s", part.Header.Get("Content-Type"), content)
		}
		if err := s.readPart(lineOf(text, content), fmt.Sprintf("MIME part %d", number), content); err != nil {
			return err
		}
	}
}

func (s *search) readBottlerocket(text []byte) error {
	if err := checkCodeSize(text); err != nil {
		return err
	}
	var config struct {
		Settings struct {
			Kubernetes struct {
				Certificate string `toml:"cluster-certificate"`
			}
		}
	}
	if err := toml.Unmarshal(text, &config); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = syntax.Position()
		}
		return yamlin.Errorf(line, "not valid Bottlerocket TOML")
	}
	value := []byte(config.Settings.Kubernetes.Certificate)
	if len(value) == 0 {
		return nil
	}
	return s.readCA(lineOf(text, value), "Bottlerocket cluster-certificate", API, value)
}

var powerShellCA = regexp.MustCompile(`(?im)^[^#\n]*(?:-Base64ClusterCA|\$Base64ClusterCA *=) *["']?([A-Za-z0-9+/=]+)`)

func (s *search) readPowerShell(text []byte) error {
	match := powerShellCA.FindSubmatch(text)
	if match == nil {
		return nil
	}
	return s.readCA(lineOf(text, match[1]), "-Base64ClusterCA", API, match[1])
}
