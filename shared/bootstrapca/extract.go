package bootstrapca

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/textin"
	"github.com/clustersweep/clustersweep/shared/yamlin"
)

// The limits. EC2 takes 16 KiB of user data, and the largest Ignition configs are under 2 MiB.
const (
	// MaxFileSize bounds a file, and also all that is unpacked from it.
	MaxFileSize     = 8 << 20
	maxUserDataSize = 1 << 20
	maxDepth        = 12
	maxCertificates = 500
)

// Extract finds the bundles in a kubeconfig, Ignition config, Secret, user data or PEM. It is an error if there are none.
func Extract(name string, data []byte) ([]Bundle, error) {
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", name, MaxFileSize>>20)
	}
	search := search{limit: MaxFileSize}
	if err := search.read(data); err != nil {
		return nil, yamlin.InFile(name, err)
	}
	if len(search.found) == 0 {
		const expected = "expected a kubeconfig, an Ignition config, a user-data Secret, user data or PEM"
		return nil, fmt.Errorf("%s: holds no CA certificate; %s", name, cmp.Or(search.hint, expected))
	}
	return search.found, nil
}

// EmbeddedCAs finds the bundles in a launch template's user data. Most has none, which is no error.
// If a part is damaged, the error comes with the bundles of the parts before it.
func EmbeddedCAs(userDataBase64 string) (embedded []snapshot.EmbeddedCA, err error) {
	search := search{limit: maxUserDataSize}
	if err = search.read([]byte(userDataBase64)); err != nil {
		err = fmt.Errorf("user data: %w", err)
	}
	for _, bundle := range search.found {
		if bundle.Signs != "" {
			embedded = append(embedded, snapshot.EmbeddedCA{Signs: string(bundle.Signs), PEM: bundle.PEM()})
		}
	}
	return embedded, err
}

// search peels the layers off one input.
type search struct {
	limit, unpacked int
	place           []string
	depth           int

	found        []Bundle
	certificates int
	// hint says why a CA that is mentioned could not be found.
	hint string
}

var (
	beginsAsMIME = regexp.MustCompile(`(?i)\A(?:MIME-Version|Content-Type):`)
	// Scripts also come without a #! line: as a boothook, an environment file, or pasted in part.
	looksLikeScript = regexp.MustCompile(`\A(?:#!|#cloud-boothook)|(?m)^(?:export )?B64_CLUSTER_CA=|^\S*bootstrap\.sh `)
	looksLikeTOML   = regexp.MustCompile(`(?m)^[ \t]*(?:\[settings|settings\.)`)
	looksLikeConfig = regexp.MustCompile(`\A[{<]|(?m)^(?:apiVersion:|kind:|clusters:|ConfigServer:|#cloud-config|\[)`)
	mentionsCA      = regexp.MustCompile(`(?i)cluster[-_]?(?:ca|certificate)|certificate-?authorit|CACertificates|write_files|"ignition"|userData`)
)

// read recognises the outermost layer of the data, and hands it to that format's reader.
func (s *search) read(data []byte) error {
	if s.depth++; s.depth > maxDepth {
		return fmt.Errorf("nested deeper than the limit of %d layers", maxDepth)
	}
	defer func() { s.depth-- }()
	if isGzip(data) {
		return s.readGzip(data)
	}
	text, err := io.ReadAll(textin.NewReader(bytes.NewReader(data)))
	if err != nil {
		return err
	}
	if decoded, isBase64 := decodeBase64(text); isBase64 {
		return s.read(decoded)
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	switch start := bytes.TrimSpace(text); {
	case beginsAsMIME.Match(start):
		return s.readMIME(text)
	case len(s.place) == 0 && isPEM(start): // Inside user data it could be any CA, such as a proxy's.
		return s.readPEM("", text)
	case s.depth > 1 && !mentionsCA.Match(text):
		return nil // Wrapped content may be anything, and need not be well-formed to be of no interest.
	case bytes.HasPrefix(start, []byte("<powershell>")):
		return s.readPowerShell(text)
	case isScript(start):
		return s.readScript(text)
	case looksLikeTOML.Match(start) && !bytes.HasPrefix(start, []byte("apiVersion:")):
		return s.readBottlerocket(text)
	}
	return s.readDocuments(text)
}

func isScript(text []byte) bool {
	return looksLikeScript.Match(text) && !bytes.HasPrefix(text, []byte("#cloud-config")) ||
		bytes.Contains(text, []byte(caFlag)) && !looksLikeConfig.Match(text)
}

// isPEM allows for the remarks that openssl and people put around the blocks.
func isPEM(text []byte) bool {
	before, _, found := bytes.Cut(text, []byte("-----BEGIN "))
	return found && !looksLikeScript.Match(before) && !looksLikeConfig.Match(before)
}

// within reads a named part that begins at a line, and places the part's error there.
func (s *search) within(line int, part string, read func() error) error {
	s.place = append(s.place, part)
	err := read()
	s.place = s.place[:len(s.place)-1]
	if inner, ok := errors.AsType[*yamlin.Error](err); ok {
		return yamlin.Errorf(line, "%s, its line %d: %s", part, inner.Line, inner.Problem)
	} else if err != nil {
		return yamlin.Errorf(line, "%s: %v", part, err)
	}
	return nil
}

func (s *search) readPart(line int, part string, data []byte) error {
	return s.within(line, part, func() error { return s.read(data) })
}

// readCA reads a value that must be PEM, plain or in base64.
func (s *search) readCA(line int, part string, signs Server, value []byte) error {
	return s.within(line, part, func() error {
		if decoded, isBase64 := decodeBase64(value); isBase64 {
			value = decoded
		}
		if !bytes.Contains(value, []byte(pemBegin)) {
			return errors.New("is not a PEM certificate, plain or in base64")
		}
		return s.readPEM(signs, value)
	})
}

func (s *search) readPEM(signs Server, text []byte) error {
	certificates, err := parsePEM(text)
	if err != nil || len(certificates) == 0 {
		return err
	}
	if s.certificates += len(certificates); s.certificates > maxCertificates {
		return fmt.Errorf("more than the limit of %d certificates", maxCertificates)
	}
	bundle := Bundle{Signs: signs, Place: slices.Clone(s.place), Certificates: certificates}
	// A script often sets a variable to the CA and then passes it on.
	repeats := func(earlier Bundle) bool { return earlier.equal(bundle) && slices.Equal(earlier.Place, bundle.Place) }
	if !slices.ContainsFunc(s.found, repeats) {
		s.found = append(s.found, bundle)
	}
	return nil
}

func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte("\x1f\x8b")) }

func (s *search) readGzip(data []byte) error {
	plain, err := s.gunzip(data)
	if err != nil {
		return err
	}
	return s.read(plain)
}

func (s *search) gunzip(data []byte) (plain []byte, err error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		plain, err = io.ReadAll(io.LimitReader(reader, int64(s.limit-s.unpacked+1)))
	}
	if err != nil {
		return nil, errors.New("the gzip data is damaged or cut short")
	}
	if s.unpacked += len(plain); s.unpacked > s.limit {
		return nil, fmt.Errorf("unpacks to more than the limit of %d MiB", s.limit>>20)
	}
	return plain, nil
}

// decodeBase64 takes text that is wrapped, indented or short of its padding.
func decodeBase64(text []byte) (decoded []byte, ok bool) {
	joined := strings.TrimRight(string(bytes.Join(bytes.Fields(text), nil)), "=")
	decoded, err := base64.RawStdEncoding.DecodeString(joined)
	return decoded, err == nil && len(decoded) > 0
}

// lineOf is the line of the text on which the part is, or the first.
func lineOf(text, part []byte) int {
	return 1 + bytes.Count(text[:max(bytes.Index(text, part), 0)], []byte("\n"))
}
