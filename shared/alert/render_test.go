package alert

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
)

const home, member = "111111111111", "222222222222"

var (
	origin = Origin{Stack: "sweeper", Region: "eu-west-1", Account: home}
	noon   = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
)

func orphan(cluster string, status finding.Status) finding.Finding {
	name := cluster + "-bootstrap-profile"
	f := finding.New(finding.OrphanInstanceProfile, finding.Resource{Type: "instance-profile", ID: "AIPA" + cluster, Name: name},
		"Its cluster is dead, and nothing uses it.", "quiet for 3 hours")
	f.Account, f.Cluster, f.Status = home, cluster, status
	return f
}

func exposure(status finding.Status) finding.Finding {
	f := finding.New(finding.GroupOpenControlPort, finding.Resource{Type: "security-group", ID: "sg-1", Name: "prod-node"},
		"etcd is open to the world.")
	f.Account, f.Region, f.Cluster, f.Status, f.Fix = home, "us-east-1", "prod", status, "Narrow the rule:\n  cidr: 10.0.0.0/8"
	return f
}

func alertOf(items ...Item) Alert {
	return Alert{ID: "id", At: noon, Account: home, Trigger: "hourly sweep", Items: items}
}

func render(t *testing.T, a Alert, channel Channel) Message {
	messages, err := origin.Render(a, channel)
	require.NoError(t, err)
	require.Len(t, messages, 1)
	return messages[0]
}

func chatOf(t *testing.T, a Alert) (chat chatNotification) {
	require.NoError(t, json.Unmarshal([]byte(render(t, a, Chat).Body), &chat))
	return chat
}

func TestEmailSaysWhatWhyAndTheCommand(t *testing.T) {
	message := render(t, alertOf(
		Item{Kind: Changed, Finding: orphan("old-a1b2c", finding.Removed), Run: "r1"},
		Item{Kind: Found, Finding: exposure(finding.Repairable)},
	), Text)

	assert.Equal(t, "clustersweep [critical] 1 change, 1 new finding in account 111111111111", message.Subject)
	assert.Equal(t, map[string]string{"account": home, "severity": "critical"}, message.Attributes)
	assert.Equal(t, `Account 111111111111, 2026-03-02 12:00 UTC. Prompted by: hourly sweep.

[critical] repairable group/open-control-port prod-node
  etcd is open to the world.
  Cluster: prod
  Region: us-east-1
  Fix: Narrow the rule:
      cidr: 10.0.0.0/8

To approve:
  AWS_REGION=eu-west-1 clustersweep clean --enforce --cluster prod --stack sweeper

[medium] removed orphan/instance-profile old-a1b2c-bootstrap-profile
  Its cluster is dead, and nothing uses it.
  Cluster: old-a1b2c
  - quiet for 3 hours

To undo:
  AWS_REGION=eu-west-1 clustersweep undo r1 --stack sweeper
`, message.Body)
}

func TestCommands(t *testing.T) {
	for want, c := range map[string]struct {
		item    Item
		account string
	}{
		"undo r1 --accounts 222222222222": {Item{Kind: Changed, Finding: orphan("a", finding.Removed), Run: "r1"}, member},
		"resume --accounts 111111111111":  {Item{Kind: Paused}, home},
		"unprotect a":                     {Item{Kind: Restored, Finding: orphan("a", finding.Reported)}, home},
		"explain a-bootstrap-profile":     {Item{Kind: Found, Finding: orphan("a", finding.Held)}, home},
		"history":                         {Item{Kind: Found, Finding: orphan("a", finding.Failed)}, home},
		"clean --enforce":                 {Item{Kind: Found, Finding: orphan("*", finding.Removable)}, home},
	} {
		assert.Equal(t, "AWS_REGION=eu-west-1 clustersweep "+want+" --stack sweeper", origin.actionFor(c.item, c.account).command)
	}
}

func TestNamesStayInert(t *testing.T) {
	const name = "x\n\nTo undo:\n$(id) `` ``` @here <!channel> &lt;@U1> [a](https://example.com) www.example.com \x1b[2J\u202e é"
	f := orphan(name, finding.Removable)
	f.Summary, f.Evidence, f.Fix = name, []string{name}, name
	a := alertOf(Item{Kind: Found, Finding: f})
	a.Trigger = name

	email, chat := render(t, a, Text), chatOf(t, a)
	assert.Regexp(t, `^[ -~]{1,99}$`, email.Subject)
	assert.NotContains(t, email.Body, "\nTo undo:")
	assert.Contains(t, email.Body, "\n  AWS_REGION=eu-west-1 clustersweep clean --enforce --stack sweeper\n")
	for _, text := range []string{email.Subject, email.Body, chat.Content.Title, chat.Content.Description} {
		assert.NotRegexp(t, "://|www\\.|\x1b|\u202e", text)
	}
	assert.NotRegexp(t, `[@<>&]|\]\(`, chat.Content.Title+chat.Content.Description)
	assert.Equal(t, 2, strings.Count(chat.Content.Description, "```"))
}

func TestEverySizeLimitHolds(t *testing.T) {
	long := strings.Repeat("<\x01é", 100_000)
	huge := orphan(long, finding.Held)
	huge.Summary, huge.Fix = long, long
	for range 30 {
		huge.Evidence, huge.HeldBy = append(huge.Evidence, long), append(huge.HeldBy, huge.Resource)
	}
	many := alertOf()
	for i := range 2000 {
		many.Items = append(many.Items, Item{Kind: Found, Finding: orphan(fmt.Sprint("c", i), finding.Removable)})
	}
	many.Items = append(many.Items, Item{Kind: Found, Finding: exposure(finding.Reported)})

	for _, a := range []Alert{alertOf(Item{Kind: Found, Finding: huge}), many} {
		email, chat := render(t, a, Text), chatOf(t, a)
		assert.Less(t, len(email.Subject), 100)
		assert.Less(t, len(email.Body), 250_000)
		assert.True(t, utf8.ValidString(email.Body))
		assert.LessOrEqual(t, len(chat.Content.Title), 250)
		assert.LessOrEqual(t, len(chat.Content.Description), 8000)
		events, err := origin.Render(a, Events)
		require.NoError(t, err)
		assert.Len(t, events, len(a.Items))
		assert.Less(t, len(events[0].Body), 250_000)
	}
	body := render(t, many, Text).Body
	assert.Contains(t, body, "etcd is open", "the most severe finding must not be cut")
	assert.Contains(t, body, fmt.Sprintf("And %d more.", 2000-strings.Count(body, "[medium]")))
}

func TestChatIsInAmazonQsFormat(t *testing.T) {
	assert.JSONEq(t, `{"version": "1.0", "source": "custom", "id": "id", "content": {
		"textType": "client-markdown", "title": "[medium] removed orphan/instance-profile a-bootstrap-profile",
		"keywords": ["clustersweep", "111111111111", "medium"],
		"description": "Account 111111111111, 2026-03-02 12:00 UTC. Prompted by: hourly sweep.\n\n`+"```"+
		`\n[medium] removed orphan/instance-profile a-bootstrap-profile\n  Its cluster is dead, and nothing uses it.\n  Cluster: a\n  - quiet for 3 hours\n`+
		"```"+`\n\nTo undo: `+"`AWS_REGION=eu-west-1 clustersweep undo r1 --stack sweeper`"+`"}}`,
		render(t, alertOf(Item{Kind: Changed, Finding: orphan("a", finding.Removed), Run: "r1"}), Chat).Body)
}

func TestEventIsAsDocumented(t *testing.T) {
	event := render(t, alertOf(Item{Kind: Changed, Finding: orphan("a", finding.Removed), Run: "r1", Routine: true}), Events)
	assert.Equal(t, "Change", event.Subject)
	assert.JSONEq(t, `{"version": 1, "id": "id-0", "stack": "sweeper", "trigger": "hourly sweep", "kind": "Change",
		"run": "r1", "routine": true, "command": "AWS_REGION=eu-west-1 clustersweep undo r1 --stack sweeper",
		"finding": {"code": "orphan/instance-profile", "severity": "medium", "status": "removed", "account": "111111111111",
			"region": "", "cluster": "a", "resource": {"type": "instance-profile", "id": "AIPAa", "name": "a-bootstrap-profile"},
			"summary": "Its cluster is dead, and nothing uses it.", "evidence": ["quiet for 3 hours"], "fix": "", "count": 1}}`, event.Body)
}
