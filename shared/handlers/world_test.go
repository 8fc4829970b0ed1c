package handlers_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/alert"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/handlers"
	"github.com/clustersweep/clustersweep/shared/handlers/local"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/org"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/verdict"
)

const (
	infraID    = "poc1221-9q8l5"
	enforce    = "mode: enforce\n"
	installer  = "aws-sdk-go/1.50.0 OpenShift/4.x Installer/v4.9.0"
	destroyer  = "aws-sdk-go/1.50.0 OpenShift/4.x Destroyer/v4.9.0"
	destroyer2 = "aws-sdk-go-v2/1.36.3 OpenShift-4.x-Installer/v4.20.0 OpenShift-4.x-Destroyer/v4.20.0"
	somebody   = "arn:aws:sts::123456789012:assumed-role/ops/session"
)

// world is a sandbox account with a deployment in it, and CloudTrail's history of the calls made by others.
type world struct {
	*local.Deployment
	t     testing.TB
	aws   *sandbox.Account
	trail map[string]events.Event
	runs  []handlers.Run
}

func newWorld(tb testing.TB, settingsFile string) *world {
	tb.Helper()
	return deployIn(tb, sandbox.New(), memstore.New(), settingsFile)
}

func deployIn(tb testing.TB, a *sandbox.Account, store ledger.Store, settingsFile string) *world {
	tb.Helper()
	s, err := settings.Parse("settings", []byte(settingsFile))
	require.NoError(tb, err)
	book, err := ledger.Open(tb.Context(), store)
	require.NoError(tb, err)
	w := &world{t: tb, aws: a, trail: map[string]events.Event{}}
	w.Deployment = local.New(s, &org.Access{Home: a.Cloud(), ReadRole: "reader", ChangeRole: "changer", Ledger: book, Clock: a})
	w.Watch = func(run handlers.Run) { w.runs = append(w.runs, run) }
	sandbox.Handle(a, w.lookupEvents)
	return w
}

func (w *world) lookupEvents(call *sandbox.Call, in *cloudtrail.LookupEventsInput) (*cloudtrail.LookupEventsOutput, error) {
	event, made := w.trail[*in.LookupAttributes[0].AttributeValue]
	if !made || event.Region != call.Region {
		return &cloudtrail.LookupEventsOutput{}, nil
	}
	record, err := local.Envelope(event)
	return &cloudtrail.LookupEventsOutput{Events: []types.Event{{CloudTrailEvent: new(string(record))}}}, err
}

// call is a record that CloudTrail has, of a call such as iam:DeleteRole that is made now.
func (w *world) call(action, agent, request string, args ...any) events.Event {
	service, name, _ := strings.Cut(action, ":")
	event := events.Event{
		ID: fmt.Sprintf("event-%03d", len(w.trail)), Account: w.aws.ID, Region: sandbox.Home, Time: w.aws.Now(),
		Source: service + ".amazonaws.com", Name: name, UserAgent: agent, Principal: events.Principal{ARN: somebody},
		Request: json.RawMessage(fmt.Sprintf(request, args...)),
	}
	w.trail[event.ID] = event
	return event
}

func (w *world) profileCreated(name string) events.Event {
	return w.call("iam:CreateInstanceProfile", installer, `{"instanceProfileName":%q}`, name)
}

func (w *world) reportedDestroyed(account, cluster string) events.Event {
	return events.Event{
		Account: w.aws.ID, Source: deployment.EventSource, DetailType: deployment.DestroyedType,
		Detail: json.RawMessage(fmt.Sprintf(`{"account":%q,"cluster":%q}`, account, cluster)),
	}
}

func (w *world) deliver(all ...events.Event) {
	w.t.Helper()
	for _, event := range all {
		function, err := w.PutEvent(event)
		require.NoError(w.t, err)
		require.NotEmpty(w.t, function, "no rule matches %s", event.Name)
	}
	w.Drain(w.t.Context())
}

func (w *world) wait(d time.Duration) {
	w.t.Helper()
	require.NoError(w.t, w.Advance(w.t.Context(), d))
}

func (w *world) tick(task deployment.Task) {
	w.t.Helper()
	require.NoError(w.t, w.Tick(w.t.Context(), deployment.Tick{Task: task}))
}

// withoutSweeps shows what events achieve alone.
func (w *world) withoutSweeps() *world {
	w.Fate = func(_ string, body []byte) local.Fate {
		if string(body) == `{"task":"sweep"}` {
			return local.Lost
		}
		return local.Handled
	}
	return w
}

// endInvocationAt ends the invocation in hand, once, when it has made a call.
func (w *world) endInvocationAt(operation string) {
	var end context.CancelFunc
	w.Invoke = func(ctx context.Context, _ string, run func(context.Context)) {
		ctx, end = context.WithCancel(ctx)
		defer end()
		run(ctx)
	}
	w.aws.After(sandbox.On(operation, sandbox.Times(1, func(*sandbox.Call) error {
		end()
		return nil
	})))
}

// emails is the text of the alerts since it was last asked for.
func (w *world) emails() (texts []string) {
	for _, message := range w.Inbox.Take() {
		if message.Channel == alert.Text {
			texts = append(texts, message.Subject+"\n"+message.Body)
		}
	}
	return texts
}

func (w *world) checks() map[string]ledger.Check {
	w.t.Helper()
	checks, err := w.Ledger.Checks().All(w.t.Context())
	require.NoError(w.t, err)
	return checks
}

func (w *world) reports() map[string]verdict.Report {
	w.t.Helper()
	reports, err := w.Ledger.Reports(w.aws.ID).All(w.t.Context())
	require.NoError(w.t, err)
	return reports
}

func (w *world) journal() []ledger.Entry {
	w.t.Helper()
	entries, err := w.Ledger.History(w.t.Context(), w.aws.ID, time.Time{})
	require.NoError(w.t, err)
	return entries
}

// calls counts the account's calls of an operation or a service.
func (w *world) calls(name string) (count int) {
	for _, call := range w.aws.Calls() {
		if call.Operation == name || call.Service == name {
			count++
		}
	}
	return count
}

// leak is the profile of an install that has just failed.
func (w *world) leak() *sandbox.Resource {
	return w.aws.Profile(infraID+"-bootstrap-profile", sandbox.Age(0), sandbox.Using(w.aws.Role("customer-role")))
}
