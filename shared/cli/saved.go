package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/textin"
)

const (
	// snapshotFormat goes up when an older release would misread a saved snapshot.
	snapshotFormat  = 1
	largestSnapshot = 256 << 20
)

// savedSnapshot is the file of scan --save.
type savedSnapshot struct {
	Format   int            `json:"snapshotFormat"`
	Release  string         `json:"release"`
	Accounts []assess.Facts `json:"accounts"`
}

// snapshotFlags adds what surveyOrLoad reads. It comes after the flags that --from rules out.
func (a *app) snapshotFlags(cmd *cobra.Command) {
	a.offlineFlag(cmd)
	cmd.Flags().StringVar(&a.flags.from, "from", "", "judge the snapshot `FILE` of scan --save, with no AWS and no ledger; - is standard input")
	for _, other := range []string{"deep", "accounts", "stack"} {
		cmd.MarkFlagsMutuallyExclusive("from", other)
	}
}

// surveyOrLoad is surveyAccounts, unless --from names a snapshot.
func (a *app) surveyOrLoad(ctx context.Context, request engine.Request) ([]survey, error) {
	if !a.flags.given("from") {
		if a.flags.offline {
			return nil, usagef("--offline needs a snapshot to judge; make one with scan --save FILE, and pass --from FILE")
		}
		return a.surveyAccounts(ctx, request)
	}
	policy, err := a.policy()
	if err != nil {
		return nil, err
	}
	saved, err := a.loadSnapshot(a.flags.from)
	if err != nil {
		return nil, usagef("--from %s: %w", a.flags.from, err)
	}
	surveys := make([]survey, len(saved.Accounts))
	for i, facts := range saved.Accounts {
		forgetRegions(facts.Snapshot, policy.Settings.IgnoredRegionsFor(settings.Account{ID: facts.Snapshot.Account, Units: facts.Units}))
		surveys[i].Assessment = assess.Assess(facts, policy)
	}
	a.notef("Snapshot: %s, judged as of %s", a.flags.from, finding.Moment(saved.Accounts[0].Snapshot.Taken))
	a.warn(surveys)
	return surveys, nil
}

// forgetRegions makes a snapshot what it would have been with these regions left unread.
func forgetRegions(read *snapshot.Snapshot, ignored []string) {
	read.Regions = slices.DeleteFunc(read.Regions, func(region *snapshot.Region) bool { return slices.Contains(ignored, region.Name) })
	read.Gaps = slices.DeleteFunc(read.Gaps, func(gap finding.Gap) bool { return slices.Contains(ignored, gap.Region) })
}

func (a *app) loadSnapshot(path string) (*savedSnapshot, error) {
	if path == "-" {
		return readSnapshot(a.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	saved, err := readSnapshot(file)
	return saved, errors.Join(err, file.Close())
}

func readSnapshot(r io.Reader) (*savedSnapshot, error) {
	const makeOne = "make one with scan --save FILE"
	text := &io.LimitedReader{R: textin.NewReader(r), N: largestSnapshot}
	var saved savedSnapshot
	decoder := json.NewDecoder(text)
	err := decoder.Decode(&saved)
	switch {
	case text.N == 0:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB; save fewer accounts in one file", largestSnapshot>>20)
	// A later format may not decode in full, and its number says more than that error.
	case saved.Format > snapshotFormat:
		return nil, fmt.Errorf("it has snapshot format %d, and this release knows only format %d; upgrade clustersweep", saved.Format, snapshotFormat)
	case errors.Is(err, io.EOF):
		return nil, errors.New("it is empty; " + makeOne)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("it is cut short; copy or save it again")
	case err != nil:
		return nil, fmt.Errorf("it is not a snapshot (%w); %s", err, makeOne)
	case saved.Format < 1:
		return nil, errors.New("it is JSON, but not a snapshot; " + makeOne)
	case decoder.More():
		return nil, errors.New("more follows the snapshot; a file holds just one")
	case len(saved.Accounts) == 0 || slices.ContainsFunc(saved.Accounts, damaged):
		return nil, errors.New("it lacks an account's reading; save it again")
	}
	return &saved, nil
}

func damaged(facts assess.Facts) bool {
	return facts.Snapshot == nil || facts.Snapshot.Taken.IsZero() || slices.Contains(facts.Snapshot.Regions, nil)
}

func (a *app) saveSnapshot(path string, surveys []survey) error {
	saved := savedSnapshot{Format: snapshotFormat, Release: a.Version}
	for _, s := range surveys {
		saved.Accounts = append(saved.Accounts, s.Facts)
	}
	data, err := json.MarshalIndent(saved, "", " ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, append(data, '\n'), 0o600); err != nil {
		return failedf("the snapshot was not saved: %w", err)
	}
	a.notef("Snapshot saved: %s", path)
	return nil
}
