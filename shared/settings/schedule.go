package settings

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	scheduleShape = regexp.MustCompile(`^(?i:(cron|rate)) *\((.*)\)$`)
	rateShape     = regexp.MustCompile(`^([1-9]\d{0,5}) ?(minute|hour|day)s?$`)
)

// parseSchedule checks EventBridge Scheduler's dialect, which cron libraries do not speak:
// it has a year, numbers weekdays from 1, and demands a ? for one of the two day fields.
func parseSchedule(text string) (string, error) {
	parts := scheduleShape.FindStringSubmatch(text)
	if parts == nil {
		return "", fmt.Errorf("%q is not a schedule; write rate(6 hours), or cron(0 3 * * ? *) for 03:00 every day", text)
	}
	fields := strings.Fields(strings.ToUpper(parts[2]))
	if strings.EqualFold(parts[1], "cron") {
		if err := checkCron(fields); err != nil {
			return "", fmt.Errorf("%q: %w", text, err)
		}
		return "cron(" + strings.Join(fields, " ") + ")", nil
	}
	rate := rateShape.FindStringSubmatch(strings.ToLower(strings.Join(fields, " ")))
	if rate == nil {
		return "", fmt.Errorf("%q: a rate is a whole number of minutes, hours or days, as in rate(6 hours)", text)
	}
	if rate[1] != "1" {
		rate[2] += "s"
	}
	return "rate(" + rate[1] + " " + rate[2] + ")", nil
}

type cronField struct {
	name        string
	least, most int
	// names stand for the numbers from least on.
	names []string
}

const (
	dayOfMonth = 2
	dayOfWeek  = 4
)

var cronFields = []cronField{
	{"minute", 0, 59, nil},
	{"hour", 0, 23, nil},
	{"day of the month", 1, 31, nil},
	{"month", 1, 12, []string{"JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"}},
	{"day of the week", 1, 7, []string{"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"}},
	{"year", 1970, 2199, nil},
}

func checkCron(fields []string) error {
	if len(fields) != len(cronFields) {
		return fmt.Errorf("it has %d fields and needs 6: minute, hour, day of the month, month, day of the week and year, as in cron(0 3 * * ? *)", len(fields))
	}
	if (fields[dayOfMonth] == "?") == (fields[dayOfWeek] == "?") {
		return errors.New("exactly one of day of the month and day of the week must be ?, as in cron(0 3 * * ? *) or cron(0 3 ? * MON-FRI *)")
	}
	for i, field := range cronFields {
		if !field.accepts(fields[i]) && !specialDay(i, fields[i]) {
			return fmt.Errorf("%q is not a valid %s, which runs from %d to %d", fields[i], field.name, field.least, field.most)
		}
	}
	return nil
}

// specialDay knows ?, the last day (L), the nearest weekday (15W) and the nth such day of a month (FRI#2).
func specialDay(position int, text string) bool {
	field := cronFields[position]
	switch position {
	case dayOfMonth:
		return slices.Contains([]string{"?", "L", "LW"}, text) || field.holds(strings.TrimSuffix(text, "W"))
	case dayOfWeek:
		weekday, nth, _ := strings.Cut(text, "#")
		return text == "?" || text == "L" || field.holds(strings.TrimSuffix(text, "L")) ||
			field.holds(weekday) && cronField{least: 1, most: 5}.holds(nth)
	}
	return false
}

func (f cronField) accepts(list string) bool {
	for item := range strings.SplitSeq(list, ",") {
		span, step, stepped := strings.Cut(item, "/")
		from, to, ranged := strings.Cut(span, "-")
		if stepped && !(cronField{least: 1, most: f.most}).holds(step) || span != "*" && (!f.holds(from) || ranged && !f.holds(to)) {
			return false
		}
	}
	return true
}

func (f cronField) holds(value string) bool {
	number, err := strconv.ParseUint(value, 10, 16)
	return slices.Contains(f.names, value) || err == nil && int(number) >= f.least && int(number) <= f.most
}
