package events

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAListInEveryForm(t *testing.T) {
	type group struct{ ID string }
	for text, want := range map[string]List[group]{
		`null`: nil, `""`: nil, `{}`: nil, `{ }`: nil, `{"items":null}`: nil, `{"items":{}}`: nil, `"HIDDEN_DUE_TO_SECURITY_REASONS"`: nil,
		`{"id":"a"}`: {{"a"}}, `{"item":{"id":"a"}}`: {{"a"}},
		`[{"id":"a"},{"id":"b"}]`: {{"a"}, {"b"}}, `{"items": [{"id":"a"},{"id":"b"}]}`: {{"a"}, {"b"}},
	} {
		var view struct{ Groups List[group] }
		require.NoError(t, Event{Request: json.RawMessage(`{"groups":` + text + `}`)}.DecodeRequest(&view), text)
		assert.Equal(t, want, view.Groups, text)
	}
}

type scalars struct {
	Hidden     struct{ Name string }
	Empty      string
	Protocol   Text
	IDs        List[Text]
	Port, None Number
	Dry        Flag
	Tags       Tags
}

func TestScalarsInEveryForm(t *testing.T) {
	var view scalars
	require.NoError(t, Event{Response: json.RawMessage(`{"hidden":"","empty":{},"protocol":-1,"ids":{"tag":1,"content":"sg-1"},
		"port":"22","none":"","dry":"True","tags":{"items":[{"key":"a","value":1},{"Key":"b"}]}}`)}.DecodeResponse(&view))
	assert.Equal(t, scalars{Protocol: "-1", IDs: List[Text]{"sg-1"}, Port: 22, Dry: true, Tags: Tags{"a": "1", "b": ""}}, view)
}

func TestAMalformedPartIsNamed(t *testing.T) {
	var view scalars
	require.ErrorContains(t, Event{Detail: json.RawMessage(`{"port":"ssh"}`)}.DecodeDetail(&view), `detail: "ssh" is not a whole number`)
	require.ErrorContains(t, Event{Request: json.RawMessage(`{"empty":7}`)}.DecodeRequest(&view), `requestParameters: unexpected number for "Empty"`)
}
