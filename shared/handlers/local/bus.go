package local

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"quamina.net/go/quamina"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/events/patterns"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/handlers"
)

// rules is compiled once, since a simulation makes many deployments. Each match takes a copy of the matcher.
var rules = sync.OnceValues(func() (*sync.Pool, error) {
	matcher, err := quamina.New()
	if err != nil {
		return nil, err
	}
	for _, rule := range patterns.Rules() {
		pattern, err := rule.JSON()
		if err == nil {
			err = matcher.AddPattern(rule.Function, pattern)
		}
		if err != nil {
			return nil, fmt.Errorf("the rule %s: %w", rule.Name, err)
		}
	}
	return &sync.Pool{New: func() any { return matcher.Copy() }}, nil
})

func route(envelope []byte) (function string, err error) {
	pool, err := rules()
	if err != nil {
		return "", err
	}
	matcher := pool.Get().(*quamina.Quamina) //nolint:forcetypeassert // New makes nothing else.
	defer pool.Put(matcher)
	matches, err := matcher.MatchesForEvent(envelope)
	if err != nil || len(matches) == 0 {
		return "", err
	}
	return fmt.Sprint(matches[0]), nil
}

// Put puts an EventBridge event, as JSON, on the bus. It returns the function for which it is queued, or nothing if no rule matches.
func (d *Deployment) Put(envelope []byte) (function string, err error) {
	if function, err = route(envelope); function == "" || function == deployment.AccessDenied && !d.Settings.Deploy.AccessDenied {
		return "", err
	}
	d.Enqueue(function, envelope)
	return function, nil
}

// PutEvent is Put for a decoded event of any container. It also takes a scheduled event, for a sweep.
func (d *Deployment) PutEvent(event events.Event) (function string, err error) {
	envelope, err := Envelope(event)
	if err != nil {
		return "", err
	}
	if event.DetailType == handlers.ScheduledEvent {
		d.Enqueue(deployment.Schedule, envelope)
		return deployment.Schedule, nil
	}
	return d.Put(envelope)
}

// Enqueue puts any body on a function's queue, past the bus.
func (d *Deployment) Enqueue(function string, body []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.queues.messages = append(d.queues.messages, &message{function: function, body: body})
}

type envelope struct {
	ID         string          `json:"id"`
	DetailType string          `json:"detail-type"`
	Source     string          `json:"source"`
	Account    string          `json:"account"`
	Time       time.Time       `json:"time,omitzero"`
	Region     string          `json:"region"`
	Detail     json.RawMessage `json:"detail"`
}

type record struct {
	EventID      string          `json:"eventID"`
	EventSource  string          `json:"eventSource"`
	EventName    string          `json:"eventName"`
	ErrorCode    string          `json:"errorCode,omitempty"`
	ErrorMessage string          `json:"errorMessage,omitempty"`
	RequestID    string          `json:"requestID,omitempty"`
	UserAgent    string          `json:"userAgent,omitempty"`
	Identity     identity        `json:"userIdentity"`
	Request      json.RawMessage `json:"requestParameters"`
	Response     json.RawMessage `json:"responseElements"`
}

type identity struct {
	Type      string `json:"type,omitempty"`
	ARN       string `json:"arn,omitempty"`
	Account   string `json:"accountId,omitempty"`
	InvokedBy string `json:"invokedBy,omitempty"`
	UserName  string `json:"userName,omitempty"`
	Session   struct {
		Issuer struct {
			ARN string `json:"arn,omitempty"`
		} `json:"sessionIssuer"`
	} `json:"sessionContext,omitzero"`
}

// Envelope is the event as EventBridge would deliver it.
func Envelope(e events.Event) (_ []byte, err error) {
	wrapped := envelope{ID: e.ID, DetailType: e.DetailType, Source: e.Source, Account: e.Account, Time: e.Time, Region: e.Region, Detail: e.Detail}
	if e.Name != "" {
		who := identity{Type: e.Principal.Type, ARN: e.Principal.ARN, Account: e.Principal.Account, InvokedBy: e.Principal.InvokedBy, UserName: e.Principal.WebSubject}
		who.Session.Issuer.ARN = e.Principal.RoleARN
		service, _, _ := strings.Cut(e.Source, ".")
		wrapped.Source, wrapped.DetailType = "aws."+service, patterns.CallType
		wrapped.Detail, err = json.Marshal(record{e.ID, e.Source, e.Name, e.ErrorCode, e.ErrorMessage, e.RequestID, e.UserAgent, who, e.Request, e.Response})
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(wrapped)
}
