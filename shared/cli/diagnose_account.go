package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/launch"
	"github.com/clustersweep/clustersweep/shared/launch/evidence"
	"github.com/clustersweep/clustersweep/shared/settings"
)

const casesAtOnce = 8

// readTrail reads the regions side by side, since CloudTrail limits each one's rate by itself.
func (d *diagnosis) readTrail(ctx context.Context) error {
	account, err := d.connect(ctx)
	if err != nil {
		return err
	}
	d.reader = &evidence.Reader{Account: account}
	regions := d.flags.regions
	if len(regions) == 0 {
		if regions, err = d.reader.Regions(ctx); err != nil {
			return err
		}
	}
	ignored := d.loadedSettings.IgnoredRegionsFor(settings.Account{ID: account.ID})
	gaps := make([][]finding.Gap, len(regions))
	var reads errgroup.Group
	d.progress("Reading CloudTrail")
	for i, region := range slices.Sorted(slices.Values(regions)) {
		if !slices.Contains(ignored, region) {
			reads.Go(func() error {
				gaps[i] = d.readRegion(ctx, region)
				return ctx.Err()
			})
		}
	}
	err = reads.Wait()
	d.addGaps(slices.Concat(gaps...)...)
	return err
}

func (d *diagnosis) readRegion(ctx context.Context, region string) (gaps []finding.Gap) {
	since := d.Clock.Now().Add(-d.since)
	if err := d.reader.Trail(ctx, region, since, &d.input); err != nil {
		gaps = append(gaps, d.reader.Gap(region, "CloudTrail", err))
	}
	return append(gaps, d.addDeaths(ctx, region, func(f launch.Failure) bool { return !f.Time.Before(since) })...)
}

func (d *diagnosis) addDeaths(ctx context.Context, region string, wanted func(launch.Failure) bool) []finding.Gap {
	deaths, err := d.reader.Deaths(ctx, region)
	if err != nil {
		return []finding.Gap{d.reader.Gap(region, "instances", err)}
	}
	for _, death := range deaths {
		if wanted(death) {
			d.input.Add(death)
		}
	}
	return nil
}

// readEnded asks EC2 why the instances ended that the input shows shutting down.
func (d *diagnosis) readEnded(ctx context.Context) error {
	byPlace := func(a, b launch.Ended) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region))
	}
	places := slices.SortedFunc(maps.Keys(d.input.Ended), byPlace)
	for _, place := range slices.CompactFunc(places, func(a, b launch.Ended) bool { return byPlace(a, b) == 0 }) {
		if reached, err := d.reach(ctx, place.Account, place.Region); err != nil {
			return err
		} else if reached {
			d.addGaps(d.addDeaths(ctx, place.Region, func(f launch.Failure) bool {
				return d.input.Ended[launch.Ended{Account: f.Account, Region: f.Region, Instance: f.Instance}]
			})...)
		}
	}
	return nil
}

// reach reports whether evidence can be read there. If not, the diagnosis goes on without, and says so in a gap.
func (d *diagnosis) reach(ctx context.Context, accountID, region string) (bool, error) {
	if d.flags.offline || d.unreachable {
		return false, nil
	}
	const orOffline = ", or pass --offline to do without evidence"
	account, err := d.connect(ctx)
	if access, refused := errors.AsType[*cloud.AccessError](err); refused {
		d.unreachable = true
		d.addGaps(finding.Gap{Source: "evidence", Reason: access.Cause, Fix: access.Fix + orOffline})
		return false, nil
	} else if err != nil {
		return false, err
	}
	if d.reader == nil {
		d.reader = &evidence.Reader{Account: account}
	}
	gap := finding.Gap{Account: accountID, Source: "evidence"}
	if _, err := settings.ParseRegion(cmp.Or(region, account.Region())); err != nil {
		gap.Reason, gap.Fix = err.Error(), "correct the event"+orOffline
	} else if accountID != "" && accountID != account.ID {
		gap.Reason, gap.Fix = "the credentials are for account "+account.ID, "choose the launch's account with --profile"+orOffline
	} else {
		return true, nil
	}
	d.addGaps(gap)
	return false, nil
}

func (d *diagnosis) addGaps(gaps ...finding.Gap) {
	for _, gap := range gaps {
		if !slices.Contains(d.gaps, gap) {
			d.gaps = append(d.gaps, gap)
		}
	}
}

// explain gives a finding for each case, with the account's evidence where that can be had.
func (d *diagnosis) explain(ctx context.Context) ([]finding.Finding, error) {
	cases := d.input.Tally.Cases()
	var readable []int
	for i, c := range cases {
		if c.Needs() == 0 {
			continue
		}
		if reached, err := d.reach(ctx, c.Account, c.Region); err != nil {
			return nil, err
		} else if reached {
			readable = append(readable, i)
		}
	}
	facts, gaps := make([]launch.Facts, len(cases)), make([][]finding.Gap, len(cases))
	var reads errgroup.Group
	reads.SetLimit(casesAtOnce)
	for _, i := range readable {
		reads.Go(func() error {
			facts[i], gaps[i] = d.reader.Facts(ctx, &cases[i].Failure)
			return ctx.Err()
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	d.addGaps(slices.Concat(gaps...)...)
	for _, i := range readable {
		facts[i].Removal = d.removal(ctx, cases[i])
	}
	if slices.ContainsFunc(readable, func(i int) bool { return cases[i].Region == "" && facts[i].Read != 0 }) {
		d.notef("A log names no account or region, so its evidence is from %s in %s.", d.account.ID, d.account.Region())
	}
	findings := make([]finding.Finding, len(cases))
	for i, c := range cases {
		findings[i] = c.Finding(facts[i])
	}
	return findings, nil
}

// removal asks the journal whether what the launch missed is something that we removed.
func (d *diagnosis) removal(ctx context.Context, c *launch.Case) launch.Removal {
	kind, name := c.Missing()
	if name == "" {
		return launch.Removal{}
	}
	book, err := d.ledger(ctx)
	if err == nil {
		entry, readErr := book.Removal(ctx, d.account.ID, cmp.Or(c.Region, d.account.Region()), kind, name, d.Clock.Now())
		if err = readErr; entry != nil {
			return launch.Removal{At: entry.At, Undo: d.commandLine("undo", entry.Run)}
		}
	}
	if err != nil {
		d.addGaps(finding.Gap{Account: d.account.ID, Source: "journal", Reason: err.Error(), Fix: "check --state or --stack"})
	}
	return launch.Removal{}
}
