// Package events decodes CloudTrail records and EventBridge events, in every container that people have them in.
package events

import (
	"encoding/json"
	"fmt"
	"time"
)

// Event is a CloudTrail record or an EventBridge event. It is a hint: it may be lost, repeated, late or forged.
type Event struct {
	// ID is CloudTrail's eventID where there is one, so that it is the same in every container.
	ID      string
	Account string
	Region  string
	// Time is zero if the event has none.
	Time time.Time
	// Source is "ec2.amazonaws.com" for a CloudTrail record, and "aws.ec2" or the like for any other event.
	Source string

	// Name is the API call. It and the fields down to Response are set only for CloudTrail records.
	Name string
	// ErrorCode lacks the "Client." or "Server." that CloudTrail puts before EC2's codes.
	ErrorCode    string
	ErrorMessage string
	RequestID    string
	UserAgent    string
	Principal    Principal
	// Request and Response are nil where CloudTrail left them out or hid them.
	Request  json.RawMessage
	Response json.RawMessage

	// DetailType and Detail are set only for events that are not CloudTrail records.
	DetailType string
	Detail     json.RawMessage
}

// Principal is who made a call.
type Principal struct {
	Type    string
	ARN     string
	Account string
	// RoleARN is the role behind an assumed-role session, path included.
	RoleARN string
	// InvokedBy is the AWS service that called on the principal's behalf.
	InvokedBy string
	// WebSubject is the subject of a web identity, such as system:serviceaccount:NAMESPACE:NAME.
	WebSubject string
}

// Failed reports whether the call returned an error.
func (e Event) Failed() bool { return e.ErrorCode != "" }

// DecodeRequest fills a view of the call's request parameters, and leaves it alone if there are none.
func (e Event) DecodeRequest(view any) error { return decodePart("requestParameters", e.Request, view) }

// DecodeResponse fills a view of the call's response elements, and leaves it alone if there are none.
func (e Event) DecodeResponse(view any) error {
	return decodePart("responseElements", e.Response, view)
}

// DecodeDetail fills a view of an EventBridge event's detail, and leaves it alone if there is none.
func (e Event) DecodeDetail(view any) error { return decodePart("detail", e.Detail, view) }

func decodePart(name string, part json.RawMessage, view any) error {
	if len(part) == 0 {
		return nil
	}
	if err := unmarshal(part, view); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
