// Package evidence reads what an account can tell about failed launches. It changes nothing.
package evidence

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/launch"
)

// Reader asks each question once, so it suits one command or one message. It is safe for concurrent use.
type Reader struct {
	Account *cloud.Account
	answers sync.Map
}

// remember gives the answer that the same question had before, if it was asked.
func remember[T any](r *Reader, ask func() (T, error), question ...string) (T, error) {
	answer, _ := r.answers.LoadOrStore(strings.Join(question, "\x00"), sync.OnceValues(ask))
	return answer.(func() (T, error))() //nolint:forcetypeassert // A question has one type of answer.
}

// inquiry is the reading for one failure.
type inquiry struct {
	*Reader
	failure *launch.Failure
	region  string
	facts   launch.Facts
}

// source meets one need. It returns errNoSubject if the failure does not name what to ask about.
type source struct {
	need launch.Need
	name string
	read func(*inquiry, context.Context) error
}

var errNoSubject = errors.New("nothing to ask about")

// Later sources use what earlier ones found.
var sources = []source{
	{launch.NeedCluster, "scaling groups", (*inquiry).scalingGroup},
	{launch.NeedSubnet, "subnets", (*inquiry).subnet},
	{launch.NeedClusterGroups, "security groups", (*inquiry).clusterGroups},
	{launch.NeedGroups, "security groups", (*inquiry).requestedGroups},
	{launch.NeedZones, "zones", (*inquiry).zones},
	{launch.NeedOfferings, "instance type offerings", (*inquiry).offerings},
	{launch.NeedProfile, "instance profiles", (*inquiry).profile},
}

// Facts reads what the failure needs, in at most four calls and their further pages. What cannot be read is a gap.
func (r *Reader) Facts(ctx context.Context, f *launch.Failure) (launch.Facts, []finding.Gap) {
	q := inquiry{Reader: r, failure: f, region: cmp.Or(f.Region, r.Account.Region())}
	var gaps []finding.Gap
	for _, s := range sources {
		if f.Needs()&s.need == 0 {
			continue
		}
		if err := s.read(&q, ctx); err == nil {
			q.facts.Read |= s.need
		} else if gap := r.Gap(q.region, s.name, err); !errors.Is(err, errNoSubject) && !slices.Contains(gaps, gap) {
			gaps = append(gaps, gap)
		}
	}
	return q.facts, gaps
}

// Gap describes a read that failed.
func (r *Reader) Gap(region, source string, err error) finding.Gap {
	problem := cloud.Explain(err)
	return finding.Gap{
		Account: r.Account.ID, Region: region, Source: source, Reason: problem.Cause, Fix: problem.Fix,
		RegionDenied: cloud.IsDeniedByOrganization(err),
	}
}

type pager[Page, Options any] interface {
	HasMorePages() bool
	NextPage(ctx context.Context, options ...func(*Options)) (Page, error)
}

func eachPage[Page, Options any](ctx context.Context, pages pager[Page, Options], use func(Page)) error {
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		use(page)
	}
	return nil
}
