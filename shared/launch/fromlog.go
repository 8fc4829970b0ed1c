package launch

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/prose"
)

const (
	// MaxLineBytes bounds a line of a log.
	MaxLineBytes = 4 << 20
	// An error is looked for in this much of an entry, which goes on for at most this many lines.
	maxEntryBytes, maxEntryLines = 64 << 10, 12
)

// leads come before a launch's error in the logs of the SDKs, the AWS CLI, Cluster API, the Machine API, Karpenter and Terraform.
var leads = []string{
	"ec2: runinstances, ", "ec2: createfleet, ", "calling the runinstances operation", "calling the createfleet operation",
	"failed to run instance: ", "error launching instance: ", "with fleet error(s), ",
	"error creating ec2 instance: ", "error: creating ec2 instance: ",
	"error launching source instance: ",
}

// hints speak of a launch without leading to its error, so they count only beside an error from AWS.
var hints = []string{
	"runinstances", "createfleet", "run instance", "create instance", "creating instance", "launch instance", "launching instance",
	"create awsmachine instance",
}

const (
	v1Trailer = "status code: "
	v2Prefix  = "api error "
)

const errorCodePattern = `((?:Client\.|Server\.)?(?:Unsupported|Throttling|[A-Z][a-z]+[A-Z][A-Za-z]+)(?:\.[A-Za-z]+)*)`

var (
	codedError   = regexp.MustCompile(`\b` + errorCodePattern + `: `)
	cliError     = regexp.MustCompile(`An error occurred \(([\w.]+)\) when calling the \w+ operation[^:]*: `)
	v2Error      = regexp.MustCompile(v2Prefix + `([\w.]+): `)
	messageEnd   = regexp.MustCompile(`"| > |\s*status code: \d| \(aws-error-code|; ` + errorCodePattern + `: `)
	requestID    = regexp.MustCompile(`(?i)request[ -]?id[:=] ?([0-9a-f-]{36})`)
	loggedTime   = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)`)
	clusterField = regexp.MustCompile(`\b[Cc]luster"?[=:](?:\{"name":)?"(?:[\w.-]+/)?([\w.-]+)"`)
	machineName  = regexp.MustCompile(`([a-z0-9-]+)-(?:master|worker|edge|bootstrap|infra)\b`)
	colourCode   = regexp.MustCompile("\x1b\\[[0-9;]*m")
	unescape     = strings.NewReplacer(`\n`, " ", `\t`, " ", `\r`, " ", `\"`, `'`, `\u0027`, `'`, `''`, `'`)
)

// ReadLog gives each launch failure in a controller's log, or in any text that quotes one, to found.
func ReadLog(text io.Reader, found func(...Failure)) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, MaxLineBytes)
	var open []string
	number := 0
	for ; lines.Scan(); number++ {
		if bytes.IndexByte(lines.Bytes(), 0) >= 0 {
			return fmt.Errorf("line %d: this is not text (save it as UTF-8, or as UTF-16 with a byte-order mark)", number+1)
		}
		line := strings.ReplaceAll(lines.Text(), "\u00a0", " ") // as web pages and chat paste spaces
		suspect := mayTellOfFailure(line)
		if len(open) > 0 && continues(open, line, suspect) {
			open = append(open, line)
			continue
		}
		found(fromEntry(open)...)
		if open = open[:0]; suspect {
			open = append(open, line)
		}
	}
	found(fromEntry(open)...)
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than the limit of %d MiB; the rest was not read", number+1, MaxLineBytes>>20)
	}
	return lines.Err()
}

func mayTellOfFailure(line string) bool {
	lower := strings.ToLower(line)
	opening, _, coded := strings.Cut(strings.TrimPrefix(line, v2Prefix), ": ")
	beginsWithCode := coded && !strings.Contains(opening, " ") && codedError.MatchString(opening+": ")
	return beginsWithCode || containsAny(lower, leads) || containsAny(lower, hints) || causeOf("", lower) != &unknownCause
}

// continues reports whether a line belongs to the open entry: the SDK, klog and YAML indent the rest of a long error.
func continues(open []string, line string, suspect bool) bool {
	rest := strings.TrimSpace(line)
	switch {
	case len(open) == maxEntryLines || suspect && containsAny(strings.ToLower(line), leads):
		return false
	case strings.Contains(line, v1Trailer) && !suspect, strings.HasPrefix(line, " >"):
		return true
	}
	return rest != "" && indent(line) > indent(open[0])
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func fromEntry(lines []string) []Failure {
	if len(lines) == 0 {
		return nil
	}
	entry := prose.Cut(strings.Join(lines, " "), maxEntryBytes)
	entry = strings.Join(strings.Fields(unescape.Replace(colourCode.ReplaceAllLiteralString(entry, ""))), " ")
	start, isLaunch := errorStart(entry)
	f := Failure{ID: firstGroup(requestID, entry), Controller: controllerIn(entry), Cluster: clusterIn(entry)}
	if when, err := time.Parse(time.RFC3339, loggedTime.FindString(entry)); err == nil {
		f.Time = when
	}
	var before string
	before, f.ErrorCode, f.Message = splitError(entry, start)
	failures := f.classified()
	if len(failures) == 0 || isLaunch || countsWithoutLead(&failures[0], before, entry) {
		return failures
	}
	return nil
}

// countsWithoutLead takes an error that only launches give, one that follows a hint, and one that was pasted by itself.
func countsWithoutLead(f *Failure, before, entry string) bool {
	if containsAny(entry, []string{"operation error ", "when calling the "}) {
		return false // It names another call.
	}
	placed := f.ErrorCode != "" && (before == "" || containsAny(strings.ToLower(before), hints)) || f.Action == "ec2:"+runInstances
	if f.cause == &unknownCause {
		return placed && containsAny(entry, []string{v1Trailer, v2Prefix})
	}
	return placed || !f.cause.anyCall
}

// errorStart is the offset behind the entry's last word of a launch.
func errorStart(entry string) (start int, found bool) {
	// Only ASCII is lowered, so that offsets stay the same.
	lower := []byte(entry)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	for _, lead := range leads {
		if at := bytes.LastIndex(lower, []byte(lead)); at >= 0 {
			start, found = max(start, at+len(lead)), true
		}
	}
	return start, found
}

func splitError(entry string, start int) (before, errorCode, message string) {
	message, before = entry[start:], entry[:start]
	for _, pattern := range []*regexp.Regexp{cliError, v2Error} {
		if match := pattern.FindStringSubmatchIndex(entry); match != nil {
			return entry[:match[0]], entry[match[2]:match[3]], untilEnd(entry[match[1]:])
		}
	}
	for _, match := range codedError.FindAllStringSubmatchIndex(message, 2) {
		if code := message[match[2]:match[3]]; !slices.Contains(Calls(), code) && (start == 0 || !strings.Contains(message[:match[0]], `"`)) {
			return before + message[:match[0]], code, untilEnd(message[match[1]:])
		}
	}
	if start == 0 {
		return "", "", quotedPhrase(entry)
	}
	return before, "", untilEnd(strings.TrimLeft(message, ":, "))
}

// quotedPhrase is the part of a structured line, between quotes, that tells of a known cause.
func quotedPhrase(entry string) string {
	for part := range strings.SplitSeq(entry, `"`) {
		if causeOf("", strings.ToLower(part)) != &unknownCause {
			return untilEnd(part)
		}
	}
	return ""
}

func untilEnd(message string) string {
	if end := messageEnd.FindStringIndex(message); end != nil {
		message = message[:end[0]]
	}
	if strings.Count(message, "'")%2 == 1 {
		message = strings.TrimSuffix(message, "'")
	}
	return strings.TrimRight(message, " >,")
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return strings.Clone(match[1])
	}
	return ""
}

func clusterIn(entry string) string {
	return cmp.Or(firstGroup(clusterField, entry), infraIDIn(firstGroup(machineName, entry)+"-"))
}
