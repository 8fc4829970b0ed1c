package settings

import (
	"fmt"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

func isSingleValue(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[netip.Prefix]() ||
		!slices.Contains([]reflect.Kind{reflect.Struct, reflect.Slice, reflect.Map}, t.Kind())
}

// setValue parses text as the field's type and tags demand.
func setValue(into reflect.Value, text string, tag reflect.StructTag) (err error) {
	switch field := into.Addr().Interface().(type) {
	case *time.Duration:
		*field, err = ParseDuration(text)
	case *time.Time:
		*field, err = parseDate(text)
	case *netip.Prefix:
		*field, err = parseTrustedRange(text)
	case *bool:
		*field, err = parseSwitch(text)
	case *int, *int32:
		var number int64
		number, err = parseNumber(text, tag.Get("range"))
		into.SetInt(number)
	default:
		text, err = formats[tag.Get("is")](text)
		into.SetString(text)
	}
	return err
}

const (
	day             = 24 * time.Hour
	longestDuration = 3650 * day
)

var (
	durationPart  = regexp.MustCompile(`^(\d+(?:\.\d+)?) *([A-Za-z]+) *`)
	durationUnits = map[string]time.Duration{
		"ms": time.Millisecond,
		"s":  time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
		"d": day, "day": day, "days": day, "w": 7 * day, "week": 7 * day, "weeks": 7 * day,
	}
)

// ParseDuration reads a length of time as people write it: 90m, 2h, 1d12h, 2 weeks.
func ParseDuration(text string) (time.Duration, error) {
	bad := fmt.Errorf("%q is not a duration; write a number and its unit, such as 30m, 2h or 1d", text)
	rest, total := strings.TrimSpace(text), 0.0
	if rest == "0" {
		return 0, nil
	}
	for more := true; more; more = rest != "" {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, bad
		}
		if part[2] == "M" {
			return 0, fmt.Errorf("%q could mean minutes or months; write m for minutes, or d for days", text)
		}
		number, err := strconv.ParseFloat(part[1], 64)
		unit, known := durationUnits[strings.ToLower(part[2])]
		if err != nil || !known {
			return 0, bad
		}
		rest, total = rest[len(part[0]):], total+number*float64(unit)
	}
	if total > float64(longestDuration) {
		return 0, fmt.Errorf("%q is longer than the limit of %dd", text, longestDuration/day)
	}
	return time.Duration(total), nil
}

func parseDate(text string) (time.Time, error) {
	for _, layout := range []string{"2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"} {
		if date, err := time.Parse(layout, text); err == nil {
			return date, nil
		}
	}
	plain := strings.NewReplacer("/", "-", "T", " ").Replace(strings.TrimSuffix(strings.ToUpper(text), " UTC"))
	for _, clock := range []string{"", " 15:04", " 15:04:05"} {
		for _, zone := range []string{"", "Z07:00", " Z07:00", "Z0700", " Z0700"} {
			if date, err := time.Parse("2006-1-2"+clock+zone, plain); err == nil {
				return date.UTC(), nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a date; write year, month and day, as in 2030-01-31 or 2030-01-31T18:00:00Z", text)
}

func parseTrustedRange(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.Prefix{}, fmt.Errorf("%q is an address, not a range; did you mean %q?", text, netip.PrefixFrom(address, address.BitLen()))
	}
	prefix, err := netip.ParsePrefix(text)
	switch {
	case err != nil:
		return prefix, fmt.Errorf("%q is not a CIDR range, such as 10.0.0.0/8", text)
	case prefix != prefix.Masked():
		return prefix, fmt.Errorf("%q has bits set beyond its length; did you mean %q?", text, prefix.Masked())
	case prefix.Bits() < 8 && !prefix.Addr().IsPrivate():
		return prefix, fmt.Errorf("%q is too wide to trust: a repair would leave the port open to the world", text)
	}
	return prefix, nil
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

func parseNumber(text, bounds string) (int64, error) {
	var least, most int64
	if _, err := fmt.Sscanf(bounds, "%d-%d", &least, &most); err != nil {
		return 0, fmt.Errorf("the field's range tag: %w", err)
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number < least || number > most {
		return 0, fmt.Errorf("%q is not a whole number from %d to %d", text, least, most)
	}
	return number, nil
}
