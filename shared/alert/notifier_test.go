package alert

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// office is a notifier with a clock, and channels that can break.
type office struct {
	*Notifier
	t        *testing.T
	now      time.Time
	inbox    Inbox
	broken   []Channel
	failures []error
}

func newOffice(t *testing.T) *office {
	book, err := ledger.Open(t.Context(), memstore.New())
	require.NoError(t, err)
	o := &office{t: t, now: noon}
	o.Notifier = &Notifier{Origin: origin, Ledger: book, Publisher: o, Undelivered: func(err error) { o.failures = append(o.failures, err) }}
	return o
}

func (o *office) Publish(ctx context.Context, channel Channel, messages []Message) error {
	if slices.Contains(o.broken, channel) {
		return errors.New("unavailable")
	}
	return o.inbox.Publish(ctx, channel, messages)
}

func (o *office) mail() map[Channel][]string {
	bodies := map[Channel][]string{}
	for _, message := range o.inbox.Take() {
		bodies[message.Channel] = append(bodies[message.Channel], message.Body)
	}
	return bodies
}

func (o *office) notify(report Report) map[Channel][]string {
	report.Account, report.Run = home, "r1"
	require.NoError(o.t, o.Notify(o.t.Context(), report, o.now))
	return o.mail()
}

func (o *office) sweep(findings ...finding.Finding) map[Channel][]string {
	return o.notify(Report{Findings: findings, Whole: true})
}

func (o *office) flushAfter(wait time.Duration) map[Channel][]string {
	o.now = o.now.Add(wait)
	require.NoError(o.t, o.Flush(o.t.Context(), o.now))
	return o.mail()
}

func TestASweepSendsOneDigestOfWhatIsNew(t *testing.T) {
	o := newOffice(t)
	a, b, c := orphan("a", finding.Removable), orphan("b", finding.Held), orphan("c", finding.Removable)
	mail := o.sweep(a, b, orphan("w", finding.Waiting), orphan("p", finding.Protected), orphan("u", finding.Unknown))
	assert.Len(t, mail[Text], 1)
	assert.Len(t, mail[Events], 2)
	assert.Empty(t, mail[Chat])

	a.Summary = "quiet for longer now"
	assert.Empty(t, o.sweep(a, b))

	mail = o.sweep(a, b, c)
	require.Len(t, mail[Text], 1)
	assert.Contains(t, mail[Text][0], "c-bootstrap")
	assert.NotContains(t, mail[Text][0], "a-bootstrap")

	b.Status = finding.Failed
	assert.Len(t, o.sweep(a, b, c)[Events], 1, "a new status is news")
}

func TestAProblemThatComesBackIsNewsAgain(t *testing.T) {
	o, open := newOffice(t), exposure(finding.Protected)
	assert.NotEmpty(t, o.sweep(open))
	assert.NotEmpty(t, o.sweep(open, open), "a second port is open")
	o.notify(Report{})
	assert.Empty(t, o.sweep(open, open), "a partial report shows nothing to be gone")
	o.sweep()
	assert.NotEmpty(t, o.sweep(open))
	assert.NotEmpty(t, o.notify(Report{Findings: []finding.Finding{exposure(finding.Repaired)}})[Text])
	assert.NotEmpty(t, o.sweep(open))
}

func TestAMuteEnds(t *testing.T) {
	o, a := newOffice(t), orphan("ci-1", finding.Removable)
	o.Settings.Mute = []settings.Mute{{Cluster: "ci-*", Until: noon.Add(time.Hour)}}
	assert.Empty(t, o.sweep(a, orphan("ci-2", finding.Removed)))
	require.NoError(t, o.Repeat(t.Context(), "key", 1, o.now, func() finding.Finding { return a }))
	assert.Empty(t, o.mail())
	o.now = noon.Add(time.Hour)
	assert.NotEmpty(t, o.sweep(a))
}

func TestAFailedPublishIsRetriedOnItsChannelAlone(t *testing.T) {
	o := newOffice(t)
	o.Settings.Chat, o.broken = true, []Channel{Text}
	mail := o.sweep(exposure(finding.Reported))
	assert.Len(t, mail[Chat], 1)
	assert.Len(t, mail[Events], 1)
	assert.Empty(t, o.flushAfter(retryAfter))
	assert.Len(t, o.failures, 2)

	o.broken = nil
	assert.Empty(t, o.flushAfter(time.Second), "another sender may be trying")
	mail = o.flushAfter(retryAfter)
	assert.Len(t, mail, 1)
	assert.Len(t, mail[Text], 1)
	assert.Empty(t, o.flushAfter(time.Hour))
}

// failingStore lets a number of writes through, as if the function then died.
type failingStore struct {
	ledger.Store
	writes int
}

func (s *failingStore) Put(ctx context.Context, items ...ledger.Item) error {
	if s.writes--; s.writes < 0 {
		return errors.New("died")
	}
	return s.Store.Put(ctx, items...)
}

func (s *failingStore) Swap(ctx context.Context, items ...ledger.Item) error {
	if s.writes--; s.writes < 0 {
		return errors.New("died")
	}
	return s.Store.Swap(ctx, items...)
}

func TestADeathAtAnyWriteLosesNoAlert(t *testing.T) {
	for writes := range 3 {
		o, store := newOffice(t), &failingStore{Store: memstore.New(), writes: 1 + writes}
		var err error
		o.Ledger, err = ledger.Open(t.Context(), store)
		require.NoError(t, err)
		o.broken = []Channel{Text}
		require.Error(t, o.Notify(t.Context(), Report{Account: home, Findings: []finding.Finding{exposure(finding.Reported)}}, noon))

		store.writes, o.broken = 100, nil
		emails := slices.Concat(o.sweep(exposure(finding.Reported))[Text], o.flushAfter(retryAfter)[Text])
		assert.NotEmpty(t, emails, "after %d writes", writes)
	}
}

func TestEqualFailuresAreCountedAndRepeatedHourly(t *testing.T) {
	o, described := newOffice(t), 0
	fail := func(count int) {
		require.NoError(t, o.Repeat(t.Context(), "key", count, o.now, func() finding.Finding {
			described++
			return exposure(finding.Reported)
		}))
	}
	for range 1000 {
		fail(1)
		o.now = o.now.Add(time.Second)
	}
	assert.Len(t, o.mail()[Text], 1)
	assert.Equal(t, 1, described)
	assert.Empty(t, o.flushAfter(time.Minute))

	o.now = noon.Add(59 * time.Minute)
	fail(1)
	assert.Empty(t, o.flushAfter(2*time.Minute), "it may still be going on")
	emails := o.flushAfter(stoppedAfter)[Text]
	require.Len(t, emails, 1)
	assert.Contains(t, emails[0], "Seen: 1001 times since 2026-03-02 12:00 UTC")
	assert.Empty(t, o.flushAfter(2*time.Hour), "it has stopped")

	fail(5)
	assert.Contains(t, o.mail()[Text][0], "Seen: 1006 times")
	o.now = o.now.Add(2 * day)
	fail(2)
	assert.Contains(t, o.mail()[Text][0], "Seen: 2 times")
}

func TestConcurrentFailuresAlertOnce(t *testing.T) {
	o := newOffice(t)
	var described, functions sync.WaitGroup
	described.Add(8)
	for range 8 {
		functions.Go(func() {
			assert.NoError(t, o.Repeat(t.Context(), "key", 1, noon, func() finding.Finding {
				described.Done()
				described.Wait() // so each believes that it is the first
				return exposure(finding.Reported)
			}))
		})
	}
	functions.Wait()
	assert.Len(t, o.flushAfter(retryAfter)[Text], 1)
	assert.Contains(t, o.flushAfter(time.Hour)[Text][0], "Seen: 8 times")
}

func removal(cluster string) plan.Step {
	return plan.Step{
		Action: plan.RemoveGroups, Code: finding.OrphanSecurityGroup, Region: "us-east-1", Clusters: []string{cluster},
		Targets: []snapshot.Resource{{Kind: snapshot.KindGroup, ID: "sg-old", Name: cluster + "-node", Region: "us-east-1"}},
	}
}

func TestRoutineCleanupsWaitForTheDailyDigest(t *testing.T) {
	o := newOffice(t)
	assert.Len(t, o.sweep(orphan("a", finding.Removed))[Text], 1, "the first in a day is not routine")
	o.now = o.now.Add(time.Hour)
	mail := o.sweep(orphan("b", finding.Removed))
	assert.Empty(t, mail[Text])
	assert.Len(t, mail[Events], 1)
	assert.Len(t, o.sweep(exposure(finding.Repaired))[Text], 1, "a repair never is")

	for cluster, state := range map[string]ledger.EntryState{"b": ledger.Done, "c": ledger.Started, "d": ledger.Undone} {
		require.NoError(t, o.Ledger.Record(t.Context(), ledger.Entry{Run: cluster + "1", Account: home, At: o.now, State: state, Step: removal(cluster)}))
	}
	daily := func() map[Channel][]string {
		o.now = o.now.Add(20 * time.Hour)
		require.NoError(t, o.Daily(t.Context(), o.now))
		return o.mail()
	}
	mail = daily()
	require.Len(t, mail[Text], 1)
	assert.Empty(t, mail[Events])
	for _, want := range []string{"removed orphan/security-group b-node", "undo b1 --stack", "It may be partly done", "undo c1 --stack"} {
		assert.Contains(t, mail[Text][0], want)
	}
	assert.NotContains(t, mail[Text][0], "d-node")
	assert.Empty(t, daily())
}

func TestAChangeNamesTheRulesThatItTouched(t *testing.T) {
	step, removed := removal("a"), orphan("a", finding.Removed)
	removed.Resource.ID = "sg-old"
	step.Neighbours = []snapshot.Resource{{Kind: snapshot.KindGroup, ID: "sg-2", Name: "monitoring"}}
	step.Revoke = []snapshot.Rule{{Group: "sg-2", Protocol: "-1", PeerGroup: "sg-old"}}
	repair := plan.Step{
		Action: plan.RepairRules,
		Add:    []snapshot.Rule{{Group: "sg-1", Protocol: "-1", PrefixList: "pl-inner"}},
		Revoke: []snapshot.Rule{{Group: "sg-1", Protocol: "-1", PrefixList: "pl-world"}},
	}
	email := newOffice(t).notify(Report{Findings: []finding.Finding{removed, exposure(finding.Repaired)}, Done: []plan.Step{step, repair}})[Text]
	require.Len(t, email, 1)
	assert.Contains(t, email[0], "  - added all traffic from pl-inner\n  - revoked all traffic from pl-world\n\n")
	assert.Contains(t, email[0], "  - revoked all traffic from sg-old in security-group monitoring\n")
}

func TestRestoresAndPausesAreNeverMuted(t *testing.T) {
	o := newOffice(t)
	o.Settings.Mute = []settings.Mute{{Code: "*", Until: noon.Add(day)}}
	email := o.notify(Report{
		Paused: &ledger.Hold{Reason: "the cap was reached"},
		Restored: []Restoration{
			{Step: removal("a"), NewIDs: map[string]string{"sg-old": "sg-new"}}, {Step: removal("b"), Problem: "its VPC is gone"},
		},
	})[Text]
	require.Len(t, email, 1)
	for _, want := range []string{
		"Its id is now sg-new. Replace sg-old", "unprotect a --stack", "[critical] could not restore security-group b-node",
		"its VPC is gone", "undo r1 --stack", "the cap was reached", "resume --accounts " + home,
	} {
		assert.Contains(t, email[0], want)
	}
}
