package launch

import (
	"cmp"
	"hash/maphash"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// MaxCases bounds the distinct failures of one tally.
	MaxCases = 10_000
	// Beyond maxAttempts, a repeated report of an attempt is counted again.
	maxAttempts = 500_000
	maxListed   = 8
)

// Case is the failures that have the same account, region, cluster, cause and subject. It shows the latest of them.
type Case struct {
	Failure
	Count int
	// First is the time of the earliest, as Time is that of the latest.
	First time.Time
	// The first few clusters, error codes and instance types with their zones, sorted.
	clusters, errorCodes, choices []string
}

// withDigit matches the words that differ between retries: ids, counts and addresses.
var withDigit = regexp.MustCompile(`\S*\d\S*`)

// Key is equal for the failures of one case.
func (f *Failure) Key() string {
	parts := []string{f.Account, f.Region, string(f.Code())}
	if !f.cause.regional {
		parts = append(parts, cmp.Or(f.Cluster, f.ScalingGroup), f.cause.subject(f).Label(), f.Action)
	}
	if f.cause.needs&NeedZones != 0 {
		parts = append(parts, cmp.Or(f.Zone, f.Subnet))
	}
	if f.cause == &unknownCause {
		parts = append(parts, withDigit.ReplaceAllLiteralString(f.Message, "#"))
	}
	return strings.Join(parts, "\x00")
}

// Tally groups failures into cases, in bounded memory. The zero value is ready; it is not for concurrent use.
type Tally struct {
	// Overflow counts the failures left out because there were already MaxCases.
	Overflow int

	cases    map[string]*Case
	attempts map[uint64]struct{}
	seed     maphash.Seed
}

// Add counts each attempt once per case, however often it is reported.
func (t *Tally) Add(failures ...Failure) {
	if t.cases == nil {
		t.cases, t.attempts, t.seed = map[string]*Case{}, map[uint64]struct{}{}, maphash.MakeSeed()
	}
	for _, f := range failures {
		key := f.Key()
		c := t.cases[key]
		if c == nil && len(t.cases) == MaxCases {
			t.Overflow++
			continue
		}
		if c == nil {
			c = &Case{Failure: f, First: f.Time}
			t.cases[key] = c
		}
		if c.include(f); t.isNew(key, f.ID) {
			c.Count++
		}
	}
}

func (t *Tally) isNew(key, id string) bool {
	attempt := maphash.Comparable(t.seed, [2]string{key, id})
	_, seen := t.attempts[attempt]
	if id != "" && len(t.attempts) < maxAttempts {
		t.attempts[attempt] = struct{}{}
	}
	return !seen
}

// include gives the same case in whatever order the failures come.
func (c *Case) include(f Failure) {
	if cmp.Or(f.Time.Compare(c.Time), cmp.Compare(f.ID, c.ID), cmp.Compare(f.Message, c.Message)) > 0 {
		c.Failure = f
	}
	if c.First.IsZero() || !f.Time.IsZero() && f.Time.Before(c.First) {
		c.First = f.Time
	}
	c.clusters, c.errorCodes = listed(c.clusters, f.Cluster), listed(c.errorCodes, f.ErrorCode)
	if f.InstanceType != "" {
		c.choices = listed(c.choices, f.InstanceType+phrase(" in ", f.Zone))
	}
}

func listed(list []string, item string) []string {
	at, found := slices.BinarySearch(list, item)
	if found || item == "" {
		return list
	}
	// One more than is shown tells that there are others.
	return slices.Insert(list, at, item)[:min(len(list)+1, maxListed+1)]
}

// Cases lists the cases in a stable order.
func (t *Tally) Cases() []*Case {
	cases := make([]*Case, 0, len(t.cases))
	for _, key := range slices.Sorted(maps.Keys(t.cases)) {
		cases = append(cases, t.cases[key])
	}
	return cases
}
