package destroylog

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/owner"
)

// sign is what a phrase of a log tells.
type sign int

const (
	runStarts sign = iota
	runEnds
	runFails
	installs
	destroysBootstrap
	// deletes is printed by destroy cluster, but some installers print it for the bootstrap machine too.
	deletes
	destroysCluster
	completes
	namesByTag
	namesBySuffix
	// namesRole is weaker than the other names, since a cluster may borrow a role named after another.
	namesRole
)

// phrases match the lower-cased log, put on one line. Each begins with a literal, which keeps searching fast.
var phrases = []struct {
	sign    sign
	pattern string
}{
	{runStarts, `openshift installer (?:v?\d|unreleased)`},
	{runStarts, `openshift-install (?:\S+ ){0,4}(?:create|destroy|wait-for) `},
	{runEnds, `time elapsed: `},
	{runFails, `fatal `},
	{installs, `creating infrastructure resources`},
	{installs, `waiting up to \d`},
	{installs, `install complete!`},
	{destroysBootstrap, `destroy(?:ing the)? bootstrap`},
	{destroysBootstrap, `bootstrap resources`},
	{deletes, `deleted"? (?:[a-z0-9 ]{0,24}(?:id|arn|name|instance|gateway|table|interface|group)=|profile |role )`},
	{deletes, `disassociated"? `},
	{deletes, `terminat(?:ed|ing)"? (?:arn|id|instance)=`},
	{deletes, `search for `},
	{destroysCluster, `removed tag `},
	{destroysCluster, `search for and remove `},
	{completes, `uninstallation complete`},
	{namesByTag, `/cluster/([a-z0-9][a-z0-9._-]{0,252})[\\" ]*[:=][\\" ]*(?:owned|shared)`},
	{namesBySuffix, `-(?:(?:master|worker|bootstrap|edge)-profile|(?:int|ext|aint|aext|sint)/|image-registry-)`},
	{namesRole, `-(?:master|worker|bootstrap|edge)-role`},
}

var (
	// colour also matches codes whose escape character was lost in pasting.
	colour = regexp.MustCompile(`\[[0-9;]*[mK]`)
	escape = strings.NewReplacer("\x1b", "", `\u001b`, "", `\x1b`, "", `\033`, "", "␛", "")

	errNotDestroyed = errors.New("run openshift-install destroy cluster first or, if the cluster is gone, give its infra id")
)

// run is one start of the installer. Its log file is appended to over many.
type run struct {
	seen         [namesRole + 1]bool
	named, roles names
}

func (r *run) buildsCluster() bool {
	return (r.seen[installs] || r.seen[destroysBootstrap]) && !r.seen[destroysCluster] && !r.seen[completes]
}

func (r *run) destroysCluster() bool {
	return !r.buildsCluster() && (r.seen[deletes] || r.seen[destroysCluster] || r.seen[completes])
}

func parseLog(log string) (Cluster, error) {
	runs := splitRuns(flatten(log))
	var named, roles names
	for _, r := range runs {
		named.add(r.named...)
		roles.add(r.roles...)
	}
	if len(named) == 0 {
		named = roles
	}
	if len(named) == 0 {
		return Cluster{}, errors.New("the log names no cluster by its infra id; give the id (infraID in metadata.json) instead")
	}
	if len(named) > 1 {
		return Cluster{}, several("the log", named)
	}
	return judge(runs, named[0])
}

// judge looks for a destroy of the cluster that no install of it follows.
func judge(runs []run, id string) (Cluster, error) {
	for _, r := range slices.Backward(runs) {
		if r.buildsCluster() && slices.Contains(slices.Concat(r.named, r.roles), id) {
			break
		}
		if !r.destroysCluster() {
			continue
		}
		if r.seen[runEnds] || r.seen[completes] {
			return Cluster{ID: id}, nil
		}
		return Cluster{ID: id, Warning: "the log stops before the destroy of " + id + " finished; if it was cut off, run openshift-install destroy cluster again"}, nil
	}
	shows := "no destroy of " + id
	switch {
	case slices.ContainsFunc(runs, func(r run) bool { return r.seen[installs] }):
		shows = "the install of " + id + ", and no destroy after it"
	case slices.ContainsFunc(runs, func(r run) bool { return r.seen[destroysBootstrap] }):
		shows = "only the removal of the bootstrap machine of " + id + ", which is part of every install"
	}
	return Cluster{}, fmt.Errorf("the log shows %s; %w", shows, errNotDestroyed)
}

// flatten makes every form of a log alike: no colours, no line breaks, single spaces, lower case.
func flatten(log string) string {
	var flat strings.Builder
	flat.Grow(len(log))
	for word := range strings.FieldsSeq(escape.Replace(colour.ReplaceAllLiteralString(log, ""))) {
		flat.WriteString(word)
		flat.WriteByte(' ')
	}
	return strings.ToLower(flat.String())
}

type sighting struct {
	at      int
	sign    sign
	cluster string
}

func sightings(log string) (found []sighting) {
	for _, phrase := range phrases {
		for _, match := range regexp.MustCompile(phrase.pattern).FindAllStringSubmatchIndex(log, -1) {
			s := sighting{at: match[0], sign: phrase.sign}
			switch phrase.sign {
			case namesByTag:
				s.cluster = log[match[2]:match[3]]
			case namesBySuffix, namesRole:
				s.cluster = infraIDEnding(log[:match[0]])
			default:
			}
			found = append(found, s)
		}
	}
	slices.SortStableFunc(found, func(a, b sighting) int { return cmp.Compare(a.at, b.at) })
	return found
}

// infraIDEnding is the text's last word, if that is an infra id.
func infraIDEnding(text string) string {
	text = text[max(len(text)-32, 0):]
	word := text[len(strings.TrimRight(text, "abcdefghijklmnopqrstuvwxyz0123456789-")):]
	if !owner.IsInfraID(word) {
		return ""
	}
	return word
}

func splitRuns(log string) []run {
	runs := []run{{}}
	for _, s := range sightings(log) {
		last := &runs[len(runs)-1]
		ended := last.seen[runEnds] || last.seen[runFails]
		// "Uninstallation complete!" follows "Time elapsed".
		if s.sign == runStarts && (last.destroysCluster() || last.seen[installs] || len(last.named) > 0) || ended && s.sign != completes {
			runs = append(runs, run{})
			last = &runs[len(runs)-1]
		}
		if last.seen[s.sign] = true; s.sign == namesRole {
			last.roles.add(s.cluster)
		} else {
			last.named.add(s.cluster)
		}
	}
	return runs
}

// names are the first few distinct cluster ids, in order of appearance.
type names []string

const mostNames = 10

func (n *names) add(ids ...string) {
	for _, id := range ids {
		if id != "" && len(*n) < mostNames && !slices.Contains(*n, id) {
			*n = append(*n, id)
		}
	}
}

func several(input string, named names) error {
	return fmt.Errorf("%s names several clusters (%s); give the infra id of the one that was destroyed", input, strings.Join(named, ", "))
}
