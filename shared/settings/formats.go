package settings

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // A time zone must be as valid in a Lambda as on the laptop that deployed it.
	"unicode/utf8"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/safetext"
)

// format checks a text and returns its usual spelling.
type format func(text string) (string, error)

const unitPattern = `r-[a-z0-9]+|ou-[a-z0-9]+-[a-z0-9]+`

// formats are what the struct tags "is" and "keys" refer to.
var formats = map[string]format{
	"mode":         parseMode,
	"code":         parseCodeGlob,
	"glob":         ParseGlob,
	"tag":          parseTagGlob,
	"region":       ParseRegion,
	"account":      ParseAccount,
	"schedule":     parseSchedule,
	"zone":         parseTimeZone,
	"unit":         shaped(unitPattern, 68, "a root or organizational unit id, such as r-ab12 or ou-ab12-cdef3456"),
	"organization": shaped(`o-[a-z0-9]+`, 34, "an organization id, such as o-a1b2c3d4e5"),
	"rule":         shaped(`[A-Za-z0-9][\w.-]*`, 40, "a name of up to 40 letters, digits, dots, dashes and underscores"),
	"stack":        shaped(`[A-Za-z][A-Za-z0-9-]*`, 32, "a name of up to 32 letters, digits and dashes that begins with a letter"),
	"email":        shaped(`[^\s@<>,;:]+@[^\s@<>,;]+\.[^\s@<>,;]+`, 254, "a plain email address, such as team@example.com"),
	"policy":       shaped(`(arn:[^:\s]+:iam::[^:\s]+:policy/)?[\w+=,.@/-]+`, 2048, "the name or ARN of an IAM policy"),
	"path":         shaped(`/([\w+=,.@-]+/)*`, 512, "an IAM path, which begins and ends with a slash, such as /platform/"),
	"tag-key":      shaped(`[\pL\pN _.:/=+@-]+`, 128, "a tag key of up to 128 letters, digits, spaces and _.:/=+@-"),
	"tag-value":    shaped(`[\pL\pN _.:/=+@-]*`, 256, "a tag value of up to 256 letters, digits, spaces and _.:/=+@-"),
}

// shaped compiles its pattern when it is first used, which keeps it out of a cold start.
func shaped(pattern string, longest int, wanted string) format {
	shape := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") })
	return func(text string) (string, error) {
		if utf8.RuneCountInString(text) > longest || !shape().MatchString(text) {
			return "", fmt.Errorf("%q is not %s", text, wanted)
		}
		return text, nil
	}
}

func parseMode(text string) (string, error) {
	modes := []string{string(Off), string(Report), string(Enforce)}
	if mode := strings.ToLower(text); slices.Contains(modes, mode) {
		return mode, nil
	}
	return "", fmt.Errorf("%q is not a mode; %s", text, suggest(text, modes, "use off, report or enforce"))
}

// ParseGlob refuses a glob that is malformed, or that was probably meant as something else.
func ParseGlob(text string) (string, error) {
	if _, err := path.Match(foldGlob(text), ""); err != nil {
		return "", fmt.Errorf(`%q is not a valid glob; close each [ with ], or write \[ for the character itself`, text)
	}
	switch {
	case text == "":
		return "", errors.New("is empty; give a name or a glob")
	case strings.ContainsAny(text, "“”‘’"):
		return "", fmt.Errorf(`%q has typographic quotes; use plain ones (")`, text)
	case safetext.Line(text) != text:
		return "", fmt.Errorf("%q holds an invisible character; type it again", text)
	case strings.HasPrefix(text, "^") || strings.HasSuffix(text, "$") || strings.ContainsAny(text, "|{") || strings.Contains(text, "-.*"):
		return "", fmt.Errorf("%q is not a glob, which knows only *, ? and [a-z]; list alternatives one by one", text)
	case strings.HasPrefix(text, "!") || strings.Contains(text, "[!"):
		return "", fmt.Errorf("%q: ! does not negate a glob; in brackets, write [^a-z]", text)
	}
	return text, nil
}

func parseTagGlob(text string) (string, error) {
	parts := strings.SplitN(text, "=", 2)
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
		if _, err := ParseGlob(parts[i]); err != nil && (i == 0 || parts[i] != "") {
			return "", fmt.Errorf("a tag is KEY or KEY=VALUE, and this one's %s %w", []string{"key", "value"}[i], err)
		}
	}
	return strings.Join(parts, "="), nil
}

func parseCodeGlob(text string) (string, error) {
	glob, err := ParseGlob(strings.ToLower(text))
	if err != nil {
		return "", err
	}
	var choices []string
	for _, code := range finding.Codes() {
		if Match(glob, string(code)) {
			return glob, nil
		}
		choices = append(choices, code.Family()+"/*", string(code))
	}
	return "", fmt.Errorf("%q matches no finding code; %s", text, suggest(glob, choices, "write one such as orphan/role, or a glob such as group/*"))
}

var (
	// The shape, and not a list, decides, so that a new region needs no new release.
	regionShape  = regexp.MustCompile(`^([a-z]{2}|eusc-[a-z]{2})(-gov|-iso[a-z]?)?-(central|east|west|(north|south)(east|west)?)-[1-9]\d?$`)
	regionPieces = regexp.MustCompile(`^([a-z]{2}(?:[-_ ]gov)?)[-_ ]?([a-z_ -]+?)[-_ ]?([1-9])[a-z]?$`)
	directions   = []string{"central", "east", "west", "north", "south", "northeast", "northwest", "southeast", "southwest"}
)

// ParseRegion reads a region's name in any letter case.
func ParseRegion(text string) (string, error) {
	region := strings.ToLower(strings.TrimSpace(text))
	if regionShape.MatchString(region) {
		return region, nil
	}
	var choices []string
	if pieces := regionPieces.FindStringSubmatch(region); pieces != nil {
		for _, direction := range directions {
			choices = append(choices, pieces[1]+"-"+direction+"-"+pieces[3])
		}
	}
	return "", fmt.Errorf("%q is not a region; %s", text, suggest(region, choices, "write one such as us-east-1"))
}

var (
	accountShape = regexp.MustCompile(`^\d{4}[- ]?\d{4}[- ]?\d{4}$`)
	unitShape    = regexp.MustCompile(`^(` + unitPattern + `)$`)
	shortAccount = regexp.MustCompile(`^\d{9,11}$`)
)

// ParseAccount reads an account id, also as the console shows it, or a root or organizational unit id.
func ParseAccount(text string) (string, error) {
	switch id := strings.ToLower(strings.TrimSpace(text)); {
	case accountShape.MatchString(id):
		return strings.NewReplacer("-", "", " ", "").Replace(id), nil
	case unitShape.MatchString(id):
		return id, nil
	case shortAccount.MatchString(id):
		return "", fmt.Errorf("%q has %d digits, and an account id has 12; did you mean \"%012s\"?", text, len(id), id)
	}
	return "", fmt.Errorf("%q is neither an account id of 12 digits nor an organizational unit id, such as ou-ab12-cdef3456", text)
}

func parseTimeZone(text string) (string, error) {
	if strings.EqualFold(text, "UTC") {
		return "UTC", nil
	}
	// The capital keeps out what only a file system that ignores case would find.
	if _, err := time.LoadLocation(text); err != nil || text == "Local" || text == strings.ToLower(text) {
		return "", fmt.Errorf("%q is not a time zone; write its IANA name with its capitals, such as Europe/Berlin or America/New_York", text)
	}
	return text, nil
}
