package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"unicode"
	"unicode/utf16"
)

// FormatVersion is the version of every JSON document.
const FormatVersion = 1

// Document, embedded first in a struct, makes it a JSON result that carries the format version.
type Document struct {
	Version formatVersion `json:"version"`
}

// Result is a struct that embeds Document.
type Result interface{ document() }

func (Document) document() {}

type formatVersion int

func (formatVersion) MarshalJSON() ([]byte, error) { return []byte(strconv.Itoa(FormatVersion)), nil }

// List makes a nil slice empty, since lists in JSON results are never null.
func List[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// WriteJSON writes one indented document.
func WriteJSON(w io.Writer, result Result) error {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(result); err != nil {
		return err
	}
	_, err := w.Write(escapeInvisible(out.Bytes()))
	return err
}

// escapeInvisible covers the characters that JSON allows as they are but a terminal would obey.
func escapeInvisible(document []byte) []byte {
	invisible := func(r rune) bool { return r > '~' && !unicode.IsGraphic(r) }
	if !bytes.ContainsFunc(document, invisible) {
		return document
	}
	var out bytes.Buffer
	for _, r := range string(document) {
		if !invisible(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.Bytes()
}

func (r Report) writeJSON(w io.Writer) error {
	r.Gaps = List(r.Gaps)
	for i := range r.Findings {
		r.Findings[i].Evidence = List(r.Findings[i].Evidence)
	}
	return WriteJSON(w, r)
}
