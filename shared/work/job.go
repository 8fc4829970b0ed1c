// Package work describes what the read-only functions ask of remediate.
package work

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/snapshot"
	"github.com/clustersweep/clustersweep/shared/sorted"
)

// Kind is a type of job.
type Kind string

// The kinds.
const (
	Sweep        Kind = "sweep"
	RuleRun      Kind = "rule"
	ClusterCheck Kind = "cluster"
	GroupCheck   Kind = "group"
	Restore      Kind = "restore"
)

// What a merge leaves out is found by the next sweep.
const (
	maxProfiles = 50
	maxClaims   = 4
)

// Job says where to look. It never says what to change: that comes from reading AWS and the journal.
type Job struct {
	Kind    Kind   `json:"kind"`
	Account string `json:"account"`
	// Subject is the rule's name, the cluster's id, or the id or name of the group to check or the resource to restore.
	Subject string `json:"subject,omitempty"`
	// Region is that of a group.
	Region string `json:"region,omitempty"`
	// Missing is the kind of resource to restore.
	Missing snapshot.Kind `json:"missing,omitempty"`
	// Profiles are names that events tied to the cluster.
	Profiles []string `json:"profiles,omitempty"`
	// Claims are the latest calls said to have destroyed the cluster, newest first.
	Claims []Claim `json:"claims,omitempty"`
	// OpenedBy is who changed the group.
	OpenedBy string `json:"openedBy,omitempty"`
	// Retries counts the runs in a row that ended with something unread or deferred.
	Retries int `json:"retries,omitempty"`
}

// Claim points at a CloudTrail record that has yet to be confirmed.
type Claim struct {
	EventID string    `json:"eventId"`
	Region  string    `json:"region"`
	At      time.Time `json:"at"`
}

// Key is equal for two jobs that look at the same thing.
func (j Job) Key() string {
	return j.Account + " " + string(j.Kind) + " " + digest(j.Region, string(j.Missing), j.Subject)
}

// Surveys is how many jobs may survey one account's IAM at once: a sweep or rule, and a cluster check.
const Surveys = 2

// Group names the jobs that must take turns: an account's sweeps and rules, its cluster checks, or those about one resource.
func (j Job) Group() string {
	if j.Kind == Sweep || j.Kind == RuleRun {
		return j.Account
	}
	if j.Kind == ClusterCheck {
		return j.Account + "/clusters"
	}
	return j.Account + "/" + digest(j.Region, j.Subject)
}

// Merge adds what an earlier job of the same key knew.
func (j Job) Merge(earlier Job) Job {
	j.Profiles = sorted.Set(slices.Concat(j.Profiles, earlier.Profiles))
	j.Profiles = j.Profiles[:min(len(j.Profiles), maxProfiles)]

	j.Claims = slices.Concat(j.Claims, earlier.Claims)
	slices.SortFunc(j.Claims, func(a, b Claim) int {
		if order := b.At.Compare(a.At); order != 0 {
			return order
		}
		return strings.Compare(a.EventID, b.EventID)
	})
	j.Claims = slices.CompactFunc(j.Claims, func(a, b Claim) bool { return a.EventID == b.EventID })
	j.Claims = j.Claims[:min(len(j.Claims), maxClaims)]

	if j.OpenedBy == "" {
		j.OpenedBy = earlier.OpenedBy
	}
	return j
}

func (j Job) validate() error {
	switch {
	case !slices.Contains([]Kind{Sweep, RuleRun, ClusterCheck, GroupCheck, Restore}, j.Kind):
		return fmt.Errorf("%.40q is not a kind of job", j.Kind)
	case j.Account == "":
		return errors.New("the job names no account")
	case j.Subject == "" && j.Kind != Sweep:
		return fmt.Errorf("the %s job names no subject", j.Kind)
	case j.Region == "" && j.Kind == GroupCheck:
		return errors.New("the group job names no region")
	}
	return nil
}

// Message carries a job to remediate.
type Message struct {
	Job
	// Attempt tells this request from others for the same job. The queue drops a repeat of both.
	Attempt string `json:"attempt"`
	// Kept is set when the job also waits in the ledger, until it is done.
	Kept bool `json:"kept,omitempty"`
}

// ID is what the queue deduplicates by.
func (m Message) ID() string { return digest(m.Key(), m.Attempt) }

// Decode reads a message's body.
func Decode(body []byte) (Message, error) {
	var m Message
	if err := json.Unmarshal(body, &m); err != nil {
		return Message{}, fmt.Errorf("not a job: %w", err)
	}
	return m, m.validate()
}

// Queue leads to remediate. It keeps the order within a Job.Group, and drops a recent repeat of a Message.ID.
type Queue interface {
	// Send tries every message. After an error, any of them may or may not have been sent.
	Send(ctx context.Context, messages ...Message) error
}

// digest makes any text fit for a key, since SQS and DynamoDB limit their length and alphabet.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}
