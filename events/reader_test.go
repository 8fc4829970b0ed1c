package events

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func callRecord(id string) string {
	return `{"eventVersion":"1.10","userIdentity":{"type":"AssumedRole","arn":"arn:aws:sts::123456789012:assumed-role/r/s",` +
		`"accountId":"123456789012","sessionContext":{"sessionIssuer":{"arn":"arn:aws:iam::123456789012:role/p/r"}}},` +
		`"eventTime":"2026-10-05T09:00:00Z","eventSource":"ec2.amazonaws.com","eventName":"RunInstances","awsRegion":"eu-west-1",` +
		`"userAgent":"agent","errorCode":"Client.Unsupported","errorMessage":"no \"é\"","requestParameters":{"a":1},` +
		`"responseElements":"null","requestID":"r","eventID":"` + id + `"}`
}

func inEnvelope(record string) string {
	return `{"version":"0","id":"outer","detail-type":"AWS API Call via CloudTrail","source":"aws.ec2","account":"123456789012","detail":` + record + `}`
}

func indented(text string) string {
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(text), "", "  "); err != nil {
		panic(err)
	}
	return out.String()
}

func gzipped(t testing.TB, text string) string {
	t.Helper()
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	_, err := io.WriteString(packer, text)
	require.NoError(t, errors.Join(err, packer.Close()))
	return out.String()
}

func collect(events iter.Seq2[Event, error]) (ids, problems []string) {
	for event, err := range events {
		if err != nil {
			problems = append(problems, err.Error())
		} else {
			ids = append(ids, event.ID)
		}
	}
	return ids, problems
}

func readText(text io.Reader) (ids, problems []string) { return collect(new(Reader).Read("f", text)) }

var recordA, recordB, recordC = callRecord("a"), callRecord("b"), callRecord("c")

var containers = map[string]string{
	"JSON Lines":       recordA + "\n\n" + inEnvelope(recordB) + "\r\n",
	"no separator":     recordA + recordB,
	"array":            "[" + inEnvelope(recordA) + "," + recordB + "]",
	"Records":          indented(`{"Records":[` + recordA + "," + recordB + `]}`),
	"one as an object": `{"Records":` + recordA + `}{"Records":{}}{"Records":null}{"Records":[]}[]` + recordB,
	"joined files":     `{"Records":[` + recordA + "]}\ufeff" + `{"Records":[` + recordB + `]}`,
	"lookup-events": `{"NextToken":"x","Events":[{"EventId":"a","EventTime":1.5e9,"CloudTrailEvent":` + strconv.Quote(recordA) +
		`},{"CloudTrailEvent":` + strconv.Quote(recordB) + `}]}`,
	"lookup-events query": "[" + strconv.Quote(recordA) + "," + strconv.Quote(recordB) + "]",
	"CloudWatch Logs":     `{"events":[{"timestamp":1,"message":` + strconv.Quote(recordA) + `},{"message":` + strconv.Quote(recordB) + `}]}`,
	"SQS messages":        `{"Messages":[{"Body":` + strconv.Quote(inEnvelope(recordA)) + `}]}{"Records":[{"eventSource":"aws:sqs","body":` + strconv.Quote(recordB) + `}]}`,
}

func TestEveryContainerYieldsItsEvents(t *testing.T) {
	for name, text := range containers {
		for _, source := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			ids, problems := readText(source)
			assert.Empty(t, problems, name)
			assert.Equal(t, []string{"a", "b"}, ids, name)
		}
	}
}

func TestACallIsTheSameBareAndInAnEnvelope(t *testing.T) {
	want := Event{
		ID: "a", Account: "123456789012", Region: "eu-west-1", Time: time.Date(2026, 10, 5, 9, 0, 0, 0, time.UTC),
		Source: "ec2.amazonaws.com", Name: "RunInstances", ErrorCode: "Unsupported", ErrorMessage: `no "é"`, RequestID: "r", UserAgent: "agent",
		Principal: Principal{
			Type: "AssumedRole", ARN: "arn:aws:sts::123456789012:assumed-role/r/s", Account: "123456789012", RoleARN: "arn:aws:iam::123456789012:role/p/r",
		},
		Request: json.RawMessage(`{"a":1}`),
	}
	for _, body := range []string{recordA, inEnvelope(recordA)} {
		event, err := Decode([]byte(body))
		require.NoError(t, err)
		assert.Equal(t, want, event)
	}
}

func TestTimesAsToolsExportThem(t *testing.T) {
	for _, when := range []string{"2026-10-05 09:00:00Z", "2026-10-05 09:00:00.000", "2026-10-05T11:00:00+0200"} {
		event, err := Decode([]byte(strings.Replace(recordA, "2026-10-05T09:00:00Z", when, 1)))
		require.NoError(t, err)
		assert.Equal(t, time.Date(2026, 10, 5, 9, 0, 0, 0, time.UTC), event.Time)
	}
}

func TestOtherEventsKeepTheirDetail(t *testing.T) {
	event, err := Decode([]byte(`{"id":"x","source":"mine","detail-type":"Note","account":"1","region":"r","detail":{"eventName":"RunInstances"}}`))
	require.NoError(t, err)
	assert.Equal(t, Event{
		ID: "x", Source: "mine", DetailType: "Note", Account: "1", Region: "r", Detail: json.RawMessage(`{"eventName":"RunInstances"}`),
	}, event)
}

func TestDecodeRefusesAnythingButOneEvent(t *testing.T) {
	for body, want := range map[string]string{
		"": "0 events", recordA + recordB: "2 events", "{}": "neither a CloudTrail record", "hello": "not valid JSON", recordA[:90]: "cut short",
	} {
		_, err := Decode([]byte(body))
		assert.ErrorContains(t, err, want, body)
	}
}

var misspelt = strings.Replace(recordB, `{"a":1}`, `{"a":oops}`, 1)

var damagedInputs = map[string]struct{ text, problem string }{
	"line cut in a string":  {recordA + "\n" + recordB[:60] + "\n" + recordC, "f: line 2, record 2: not valid JSON"},
	"line cut before value": {recordA + "\n" + `{"eventName":` + "\n" + recordC + "\n", "f: line 2, record 2: the JSON is cut short"},
	"prose":                 {recordA + "\nand then\n" + recordC, "f: line 2, record 2: not valid JSON"},
	"number":                {recordA + "\n42\n" + recordC, "f: line 2, record 2: not valid JSON: expected an object"},
	"inside Records":        {`{"Records":[` + recordA + "," + misspelt + "," + recordC + "]}", "f: line 1, record 2: not valid JSON"},
	"inside an envelope":    {"[\n  " + inEnvelope(recordA) + ",\n  " + inEnvelope(misspelt) + ",\n  " + inEnvelope(recordC) + "\n]", "f: line 3, record 2: not valid JSON"},
	"null in a list":        {"[" + recordA + `,null,{"x":1,` + recordC[1:] + "]", "f: line 1, record 2: neither a CloudTrail record"},
	"before a trimmed one":  {"[" + recordA + "," + misspelt + `,{"eventName":"RunInstances","eventID":"c"}]`, "f: line 1, record 2: not valid JSON"},
	"no event":              {"[" + recordA + `,{"x":1},` + recordC + "]", "f: line 1, record 2: neither a CloudTrail record"},
	"bad time":              {recordA + strings.Replace(recordB, "2026-10-05T", "Monday ", 1) + recordC, `record 2: the time "Monday 09:00:00Z"`},
	"quoted":                {recordA + `{"CloudTrailEvent":"{\"eventName\""}` + recordC, "record 2: the event inside it: the JSON is cut short"},
	"file cut":              {`{"Records":[` + recordA + "," + recordC + "," + recordB[:200], "record 3: the JSON is cut short"},
}

func TestABrokenRecordIsNamedAndTheOthersAreRead(t *testing.T) {
	for name, input := range damagedInputs {
		ids, problems := readText(strings.NewReader(input.text))
		assert.Equal(t, []string{"a", "c"}, ids, name)
		if assert.Len(t, problems, 1, name) {
			assert.Contains(t, problems[0], input.problem, name)
		}
	}
}

func TestUnwantedEventsAreCounted(t *testing.T) {
	reader := Reader{Want: func(source, name string) bool { return source == "aws.events" && name == "Scheduled Event" }}
	ids, problems := collect(reader.Read("f", strings.NewReader(recordA+`{"id":"s","source":"aws.events","detail-type":"Scheduled Event"}`+inEnvelope(recordB))))
	assert.Empty(t, problems)
	assert.Equal(t, []string{"s"}, ids)
	assert.Equal(t, 2, reader.Skipped)
}

// endless repeats its text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), len(p)/len(e))), nil
}

func TestInputPastALimitIsRefused(t *testing.T) {
	for want, text := range map[string]io.Reader{
		"limit of 4 MiB for one record": io.MultiReader(strings.NewReader(`{"eventName":"`), endless("x")),
		"limit of 4 MiB":                endless("?"),
		"deeper than the limit of 8":    endless("["),
		"more than 1000 broken records": endless("{}"),
		"exceeded max depth":            strings.NewReader(`{"detail":` + strings.Repeat("[", 20_000)),
	} {
		_, problems := readText(text)
		require.NotEmpty(t, problems, want)
		assert.Contains(t, problems[len(problems)-1], want)
	}
}

func TestMemoryDoesNotGrowWithAFile(t *testing.T) {
	text := `{"Records":[` + strings.Repeat(recordA+",", 12_000) + recordA + "]}"
	require.Greater(t, len(text), MaxRecordBytes)
	s := scanner{Reader: &Reader{Want: func(string, string) bool { return false }}, buffers: &buffers{tape: tape{src: strings.NewReader(text)}}}
	s.run()
	assert.Equal(t, 12_001, s.Skipped)
	assert.Less(t, cap(s.tape.store), 4*fillBytes)
}

func TestFoldersFilesAndStandardInput(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(recordB)
	require.NoError(t, err)
	folder := t.TempDir()
	for name, content := range map[string]string{
		"1/a.json.gz": gzipped(t, "\ufeff"+recordA), "2/b.JSON": utf16, "README.md": "hello", "._a.json": "\x00", ".git/x.json": "?",
		"CloudTrail-Digest/d.json.gz": gzipped(t, "{}"),
		"3/bomb.json.gz":              gzipped(t, strings.Repeat(" ", 4<<20)),
		"4/cut.json.gz":               gzipped(t, recordA)[:100],
	} {
		require.NoError(t, os.MkdirAll(filepath.Join(folder, filepath.Dir(name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	ids, problems := collect(new(Reader).ReadPaths([]string{folder, "absent.json", t.TempDir(), Stdin}, strings.NewReader(gzipped(t, recordC))))
	assert.Equal(t, []string{"a", "b", "c"}, ids)
	require.Len(t, problems, 4)
	for i, want := range []string{"more than 400 times its size", "gzip data is damaged", "absent.json: no such file", "the folder holds no file to read (.json"} {
		assert.Contains(t, problems[i], want)
	}
}

func TestReadingStopsWhenTheCallerDoes(t *testing.T) {
	seen := 0
	for _, err := range new(Reader).ReadPaths([]string{"samples", "samples"}, nil) {
		require.NoError(t, err)
		seen++
		break
	}
	assert.Equal(t, 1, seen)
}

func FuzzRead(f *testing.F) {
	for _, text := range containers {
		f.Add(text)
	}
	for _, input := range damagedInputs {
		f.Add(input.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ids, problems := readText(strings.NewReader(text))
		if len(problems) == 0 {
			trickled, trickledProblems := readText(iotest.OneByteReader(strings.NewReader(text)))
			assert.Equal(t, ids, trickled)
			assert.Empty(t, trickledProblems)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	text := `{"Records":[` + strings.Repeat(recordA+",", 5000) + recordA + "]}"
	for _, wanted := range []bool{false, true} {
		b.Run(fmt.Sprintf("wanted=%t", wanted), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				reader := Reader{Want: func(string, string) bool { return wanted }}
				_, problems := collect(reader.Read("f", strings.NewReader(text)))
				require.Empty(b, problems)
			}
		})
	}
}
