package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
)

// reporter hears of a problem with the setting at a path, such as rules[0].name.
type reporter func(path string, err error)

// crossCheck finds values that are each valid, but not together.
func (s *Settings) crossCheck(report reporter) {
	if err := s.checkRegionsAreRead(); err != nil {
		report("regions", err)
	}
	checkCodeModes("codes.", s.Codes, report)
	for _, place := range slices.Sorted(maps.Keys(s.Accounts)) {
		checkCodeModes("accounts."+place+".codes.", s.Accounts[place].Codes, report)
	}
	s.checkRules(report)
	for i, mute := range s.Alerts.Mute {
		if mute.Code == "" && mute.Cluster == "" {
			report(fmt.Sprintf("alerts.mute[%d]", i), errors.New(`needs a code or a cluster; code: "*" silences everything`))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Deploy.Tags)) {
		if strings.HasPrefix(strings.ToLower(key), "aws:") {
			report("deploy.tags."+key, errors.New("AWS keeps tag keys that begin with aws: for itself"))
		}
	}
}

func (s *Settings) checkRegionsAreRead() error {
	for _, region := range s.Regions {
		if slices.Contains(s.IgnoreRegions, region) {
			return fmt.Errorf("%s is both a region to change and a region to ignore; take it out of one list", region)
		}
	}
	return nil
}

func (s *Settings) checkRules(report reporter) {
	taken := map[string]bool{}
	for i, rule := range s.Rules {
		path, name := fmt.Sprintf("rules[%d].", i), strings.ToLower(rule.Name)
		if taken[name] {
			report(path+"name", fmt.Errorf("an earlier rule is already named %q", rule.Name))
		}
		taken[name] = true
		if rule.Mode == Enforce && !selectsChangingCode(rule.Codes...) {
			report(path+"codes", errOnlyReported)
		}
	}
}

var errOnlyReported = errors.New("such findings are only ever reported, so there is nothing to enforce; use report or off")

func checkCodeModes(prefix string, modes map[string]Mode, report reporter) {
	for _, glob := range slices.Sorted(maps.Keys(modes)) {
		if modes[glob] == Enforce && !selectsChangingCode(glob) {
			report(prefix+glob, errOnlyReported)
		}
	}
}

func selectsChangingCode(globs ...string) bool {
	return slices.ContainsFunc(ChangingCodes(), func(code finding.Code) bool { return Selects(globs, string(code)) })
}
