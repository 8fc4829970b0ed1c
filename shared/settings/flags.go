package settings

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Flags are the command line's overrides. A nil field was not given.
type Flags struct {
	Regions       []string
	IgnoreRegions []string
	Grace         *time.Duration
	MaxChanges    *int
}

// With returns a copy in which the flags replace the file's values, in every account and rule.
// An error names the flag with a bad value.
func (s *Settings) With(flags Flags) (*Settings, error) {
	flags, err := flags.checked()
	if err != nil {
		return nil, err
	}
	forced := *s
	forced.Accounts, forced.Rules = maps.Clone(s.Accounts), slices.Clone(s.Rules)
	if flags.Regions != nil {
		forced.Regions = flags.Regions
		forced.eachRule(func(rule *Rule) { rule.Regions = nil })
	}
	if flags.Grace != nil {
		forced.Grace = *flags.Grace
		forced.eachRule(func(rule *Rule) { rule.Grace = nil })
	}
	if flags.IgnoreRegions != nil {
		forced.IgnoreRegions = flags.IgnoreRegions
		forced.eachOverride(func(override *Override) { override.IgnoreRegions = nil })
	}
	if flags.MaxChanges != nil {
		forced.MaxChanges = *flags.MaxChanges
		forced.eachOverride(func(override *Override) { override.MaxChanges = nil })
	}
	return &forced, forced.checkRegionsAreRead()
}

func (f Flags) checked() (checked Flags, err error) {
	if f.Regions, err = parseRegions(f.Regions); err != nil {
		return f, fmt.Errorf("--regions: %w", err)
	}
	if f.IgnoreRegions, err = parseRegions(f.IgnoreRegions); err != nil {
		return f, fmt.Errorf("--ignore-regions: %w", err)
	}
	if f.Grace != nil && *f.Grace < 0 {
		return f, fmt.Errorf("--grace: %s is negative", *f.Grace)
	}
	if f.MaxChanges != nil && *f.MaxChanges < 0 {
		return f, fmt.Errorf("--max-changes: %d is negative", *f.MaxChanges)
	}
	return f, nil
}

func parseRegions(given []string) (regions []string, err error) {
	regions = slices.Clone(given)
	for i := range regions {
		if regions[i], err = ParseRegion(regions[i]); err != nil {
			return nil, err
		}
	}
	return regions, nil
}

func (s *Settings) eachRule(change func(*Rule)) {
	for i := range s.Rules {
		change(&s.Rules[i])
	}
}

func (s *Settings) eachOverride(change func(*Override)) {
	for place, override := range s.Accounts {
		change(&override)
		s.Accounts[place] = override
	}
}
