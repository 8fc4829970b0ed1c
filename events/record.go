package events

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// record holds an object's members undecoded, so that an unwanted event costs next to no allocation.
type record struct {
	eventID, eventTime, eventSource, eventName, awsRegion, recipientAccountID member
	errorCode, errorMessage, requestID, userAgent, userIdentity               member
	request, response                                                         member

	id, account, region, time, source, detailType, detail member

	// quoted is a whole event inside a string, as LookupEvents, SQS and CloudWatch Logs give it.
	quoted member

	filled []*member
}

// member is a JSON value, or empty.
type member []byte

func (r *record) member(name []byte) *member {
	switch string(name) {
	case `"eventID"`:
		return &r.eventID
	case `"eventTime"`:
		return &r.eventTime
	case `"eventSource"`:
		return &r.eventSource
	case `"eventName"`:
		return &r.eventName
	case `"awsRegion"`:
		return &r.awsRegion
	case `"recipientAccountId"`:
		return &r.recipientAccountID
	case `"errorCode"`:
		return &r.errorCode
	case `"errorMessage"`:
		return &r.errorMessage
	case `"requestID"`:
		return &r.requestID
	case `"userAgent"`:
		return &r.userAgent
	case `"userIdentity"`:
		return &r.userIdentity
	case `"requestParameters"`:
		return &r.request
	case `"responseElements"`:
		return &r.response
	case `"id"`:
		return &r.id
	case `"account"`:
		return &r.account
	case `"region"`:
		return &r.region
	case `"time"`:
		return &r.time
	case `"source"`:
		return &r.source
	case `"detail-type"`:
		return &r.detailType
	case `"detail"`:
		return &r.detail
	case `"CloudTrailEvent"`, `"body"`, `"Body"`, `"message"`:
		return &r.quoted
	}
	return nil
}

func (r *record) set(m *member, value []byte) {
	*m = append((*m)[:0], value...)
	r.filled = append(r.filled, m)
}

func (r *record) reset() {
	for _, m := range r.filled {
		*m = (*m)[:0]
	}
	r.filled = r.filled[:0]
}

func (m member) is(kind jsontext.Kind) bool { return jsontext.Value(m).Kind() == kind }

// text is a string's content or a number's digits, and empty for any other value.
func (m member) text() string {
	switch {
	case m.is('0'):
		return string(m)
	case m.is('"'):
		// The decoder has checked the syntax. All that is left to fail is invalid UTF-8, which is replaced.
		text, _ := jsontext.AppendUnquote(make([]byte, 0, 64), m)
		return string(text)
	}
	return ""
}

func (m member) object() json.RawMessage {
	if !m.is('{') {
		return nil
	}
	return bytes.Clone(m)
}

var errNotAnEvent = errors.New("neither a CloudTrail record (no eventName) nor an EventBridge event (no detail-type)")

func (r *record) wrapsCall() bool {
	return bytes.HasSuffix(r.detailType, []byte(`via CloudTrail"`)) && r.detail.is('{')
}

// identity is the event's source, and its call or detail type.
func (r *record) identity() (source, name string) {
	if name = r.eventName.text(); name != "" {
		return r.eventSource.text(), name
	}
	return r.source.text(), r.detailType.text()
}

func (r *record) event() (Event, error) {
	e := Event{
		ID:      cmp.Or(r.eventID.text(), r.id.text()),
		Account: cmp.Or(r.recipientAccountID.text(), r.account.text()),
		Region:  cmp.Or(r.awsRegion.text(), r.region.text()),
	}
	var err error
	if when := cmp.Or(r.eventTime.text(), r.time.text()); when != "" {
		if e.Time, err = parseTime(when); err != nil {
			return Event{}, err
		}
	}
	if e.Name = r.eventName.text(); e.Name == "" {
		e.Source, e.DetailType, e.Detail = r.source.text(), r.detailType.text(), r.detail.object()
		return e, nil
	}
	if e.Principal, err = r.principal(); err != nil {
		return Event{}, err
	}
	e.Account = cmp.Or(e.Account, e.Principal.Account)
	e.Source, e.RequestID, e.UserAgent = r.eventSource.text(), r.requestID.text(), r.userAgent.text()
	e.ErrorCode, e.ErrorMessage = BareErrorCode(r.errorCode.text()), r.errorMessage.text()
	e.Request, e.Response = r.request.object(), r.response.object()
	return e, nil
}

// parseTime also takes the forms that query tools export, which are in UTC unless they say otherwise.
func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if when, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return when.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("the time %.40q is not of the form 2006-01-02T15:04:05Z", text)
}

// BareErrorCode drops the "Client." or "Server." that EC2 puts before a code in records and state reasons.
func BareErrorCode(code string) string {
	return strings.TrimPrefix(strings.TrimPrefix(code, "Client."), "Server.")
}

func (r *record) principal() (Principal, error) {
	var identity struct {
		Type, ARN, InvokedBy, UserName string
		AccountID                      Text
		SessionContext                 struct{ SessionIssuer struct{ ARN string } }
	}
	if err := decodePart("userIdentity", r.userIdentity.object(), &identity); err != nil {
		return Principal{}, err
	}
	principal := Principal{
		Type: identity.Type, ARN: identity.ARN, Account: string(identity.AccountID),
		RoleARN: identity.SessionContext.SessionIssuer.ARN, InvokedBy: identity.InvokedBy,
	}
	if identity.Type == "WebIdentityUser" {
		principal.WebSubject = identity.UserName
	}
	return principal, nil
}
