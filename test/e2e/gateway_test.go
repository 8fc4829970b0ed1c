//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/assert"
)

// gateway is the loopback endpoint of every AWS client. It judges the calls of roles by the templates,
// answers what moto lacks, and hands the rest to moto.
type gateway struct {
	world *world
	url   string
	moto  *httputil.ReverseProxy
	// busDown makes PutEvents refuse its entries.
	busDown atomic.Bool

	mu sync.Mutex
	// principals holds a role's ARN, or an account's root, by access key.
	principals map[string]string
	trail      map[string]envelope
	calls      []call
}

func newGateway(w *world, moto *url.URL) *gateway {
	g := &gateway{world: w, moto: httputil.NewSingleHostReverseProxy(moto), principals: map[string]string{}, trail: map[string]envelope{}}
	g.moto.ModifyResponse = func(r *http.Response) error {
		// Clients retry these, and a retry can hide what went wrong.
		assert.Less(w.t, r.StatusCode, http.StatusInternalServerError, "moto failed on %s", r.Request.Header.Get("X-Action"))
		return nil
	}
	server := httptest.NewServer(g)
	w.t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func (g *gateway) keyFor(principal string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	key := "TEST" + rand.Text()
	g.principals[key] = principal
	return key
}

func (g *gateway) logEvent(event envelope) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.trail[event.ID] = event
}

// callsOf lists the calls of an action that were made so far.
func (g *gateway) callsOf(action string) []call {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.calls), func(c call) bool { return c.action != action })
}

func (g *gateway) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	c, err := readCall(request)
	assert.NoError(g.world.t, err)
	g.mu.Lock()
	principal := g.principals[c.key]
	if !strings.HasPrefix(c.action, "s3 ") { // Those are the CDK CLI's uploads.
		g.calls = append(g.calls, c)
	}
	g.mu.Unlock()

	// A refused call still goes through, so that one run shows every missing permission.
	if strings.Contains(principal, ":role/") {
		for _, a := range c.accesses(g.world, accountOf(principal)) {
			g.world.roles.authorize(principal, a)
		}
	}
	if answer := g.answer(c, principal); answer != "" {
		fmt.Fprint(response, answer)
		return
	}
	if principal != "" {
		request.Header.Set("X-Moto-Account-Id", accountOf(principal))
	}
	request.Header.Set("X-Action", c.action)
	g.moto.ServeHTTP(response, request)
}

// answer is empty for a call that moto handles.
func (g *gateway) answer(c call, principal string) string {
	_, operation, _ := strings.Cut(c.action, ":")
	switch c.action {
	case "events:PutEvents":
		return g.putEvents(c, accountOf(principal))
	case "cloudtrail:LookupEvents":
		return g.lookUp(c.input.LookupAttributes[0].AttributeValue)
	case "sts:AssumeRole":
		return g.assume(principal, c.form.Get("RoleArn"))
	case "ec2:DescribeRegions":
		names := strings.Join(regions, "</regionName></item><item><regionName>")
		return "<DescribeRegionsResponse><regionInfo><item><regionName>" + names + "</regionName></item></regionInfo></DescribeRegionsResponse>"
	case "iam:SimulatePrincipalPolicy", "ec2:DescribeSecurityGroupReferences", "ec2:DescribeSecurityGroupVpcAssociations", "ec2:DescribeStaleSecurityGroups":
		return fmt.Sprintf("<%[1]sResponse><%[1]sResult/></%[1]sResponse>", operation)
	}
	return ""
}

func (g *gateway) putEvents(c call, account string) string {
	if g.busDown.Load() {
		return `{"FailedEntryCount": 1, "Entries": [{"ErrorCode": "InternalFailure"}]}`
	}
	var accepted []map[string]string
	for _, entry := range c.input.Entries {
		event := newEnvelope(account, c.region, entry.Source, entry.DetailType, entry.Detail)
		g.world.put(regionalARN("events", c.region, account, "event-bus/"+entry.EventBusName), event)
		accepted = append(accepted, map[string]string{"EventId": event.ID})
	}
	return `{"FailedEntryCount": 0, "Entries": ` + toJSON(accepted) + "}"
}

func (g *gateway) lookUp(id string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	if event, logged := g.trail[id]; logged {
		return `{"Events": [{"CloudTrailEvent": ` + toJSON(string(event.Detail)) + "}]}"
	}
	return "{}"
}

// assume leaves the CDK CLI's own roles to moto.
func (g *gateway) assume(principal, role string) string {
	if !strings.Contains(principal, ":role/") || !g.world.roles.assume(principal, role) {
		return ""
	}
	return "<R><AssumeRoleResult><Credentials><AccessKeyId>" + g.keyFor(role) + "</AccessKeyId><SecretAccessKey>testing</SecretAccessKey>" +
		"<SessionToken>testing</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></R>"
}
