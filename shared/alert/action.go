package alert

import (
	"regexp"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/safetext"
)

// Origin is the deployment that an alert comes from, and that its commands address.
type Origin struct {
	Stack string
	// Region and Account are the deployment's home.
	Region  string
	Account string
}

// action is the one command that follows from an item; it is zero where the finding's fix says it all.
type action struct{ purpose, command string }

// A command names only what no shell, glob, flag parser or chat client could take for anything else.
var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

func (o Origin) actionFor(item Item, account string) action {
	f := item.Finding
	do := func(purpose string, words ...string) action {
		return action{purpose, o.Command(account, words...)}
	}
	approvable := f.Status == finding.Removable || f.Status == finding.Repairable
	switch family := f.Code.Family(); {
	case item.Kind == Paused:
		return action{"To resume", o.commandLine("resume", "--accounts", account)}
	case item.Kind == Changed && plainName.MatchString(item.Run):
		return do("To undo", "undo", item.Run)
	case item.Kind == Restored && f.Status != finding.Failed && plainName.MatchString(f.Cluster):
		return do("The cluster is now protected. To lift that, once it is really gone", "unprotect", f.Cluster)
	case item.Kind == Restored && f.Status == finding.Failed && plainName.MatchString(item.Run):
		return do("To finish the restore", "undo", item.Run)
	case item.Kind != Found || f.Status == finding.Failed:
		return do("To see the journal", "history")
	case approvable && plainName.MatchString(f.Cluster):
		return do("To approve", "clean", "--enforce", "--cluster", f.Cluster)
	case approvable:
		return do("To review the account's plan and approve it", "clean", "--enforce")
	case family == finding.OrphanRole.Family() || family == finding.GroupStaleRule.Family():
		for _, name := range []string{f.Resource.Name, f.Resource.ID} {
			if plainName.MatchString(name) {
				return do("To see why", "explain", name)
			}
		}
	}
	return action{}
}

// Command is a command line that works on the account, which needs naming unless it is the home account.
func (o Origin) Command(account string, words ...string) string {
	if account != o.Account {
		words = append(words, "--accounts", account)
	}
	return o.commandLine(words...)
}

func (o Origin) commandLine(words ...string) string {
	words = append([]string{"clustersweep"}, words...)
	if o.Stack != "" {
		words = append(words, "--stack", o.Stack)
	}
	if o.Region == "" {
		return safetext.Command(words...)
	}
	return "AWS_REGION=" + o.Region + " " + safetext.Command(words...)
}
