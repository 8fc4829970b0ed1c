package events

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// List is a list in any of CloudTrail's forms: absent, null, "", {}, an array, a single
// element, or one of those inside {"items": ...} or {"item": ...}.
type List[T any] []T

// UnmarshalJSON implements json.Unmarshaler.
func (l *List[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		var members map[string]json.RawMessage
		if err := json.Unmarshal(data, &members); err != nil || len(members) == 0 {
			return err
		}
		for _, wrapper := range []string{"items", "item"} {
			if inner, wrapped := members[wrapper]; wrapped {
				data = inner
			}
		}
	}
	switch {
	case blank(data):
		return nil
	case data[0] == '[':
		return unmarshal(data, (*[]T)(l))
	}
	*l = make(List[T], 1)
	return unmarshal(data, &(*l)[0])
}

func blank(data []byte) bool {
	switch string(data) {
	case `null`, `""`, `{}`, `"null"`, `"HIDDEN_DUE_TO_SECURITY_REASONS"`:
		return true
	}
	return false
}

// Text is a string that may be written as a number, as a boolean, or as {"tag": 1, "content": "..."}.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		var element struct{ Content json.RawMessage }
		if err := json.Unmarshal(data, &element); err != nil || element.Content == nil {
			return err
		}
		data = element.Content
	}
	if bytes.ContainsAny(data[:1], `"[{n`) {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = Text(data)
	return nil
}

// Number is an integer that may be written in quotes.
type Number int64

// UnmarshalJSON implements json.Unmarshaler.
func (n *Number) UnmarshalJSON(data []byte) error {
	if blank(data) {
		return nil
	}
	value, err := strconv.ParseInt(strings.TrimSuffix(strings.Trim(string(data), `"`), ".0"), 10, 64)
	if err != nil {
		return fmt.Errorf("%.40s is not a whole number", data)
	}
	*n = Number(value)
	return nil
}

// Flag is a boolean that may be written in quotes.
type Flag bool

// UnmarshalJSON implements json.Unmarshaler.
func (f *Flag) UnmarshalJSON(data []byte) error {
	*f = Flag(bytes.EqualFold(bytes.Trim(data, `"`), []byte("true")))
	return nil
}

// Tags is a list of key and value pairs in any of List's forms, read into a map.
type Tags map[string]string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Tags) UnmarshalJSON(data []byte) error {
	var pairs List[struct{ Key, Value Text }]
	if err := pairs.UnmarshalJSON(data); err != nil {
		return err
	}
	*t = make(Tags, len(pairs))
	for _, pair := range pairs {
		(*t)[string(pair.Key)] = string(pair.Value)
	}
	return nil
}

// unmarshal takes a string for an object, and the reverse, as absent: that is how CloudTrail writes empty and hidden values.
func unmarshal(data []byte, view any) error {
	err := json.Unmarshal(data, view)
	mismatch, found := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !found:
		return err
	case mismatch.Value == "string" && mismatch.Type.Kind() == reflect.Struct,
		mismatch.Value == "object" && mismatch.Type.Kind() == reflect.String:
		return nil
	case mismatch.Field == "":
		return fmt.Errorf("unexpected %s", mismatch.Value)
	}
	return fmt.Errorf("unexpected %s for %q", mismatch.Value, mismatch.Field)
}
