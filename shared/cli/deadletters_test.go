package cli

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/sandbox"
)

const (
	sourceQueue = "arn:aws:sqs:us-east-1:123456789012:clustersweep-"
	sweepTick   = `{"task": "sweep"}`
	probeEvent  = `{"id": "1", "source": "clustersweep", "detail-type": "Probe", "account": "123456789012", "region": "us-east-1",
		"time": "2026-03-02T09:00:00Z", "detail": {"id": "1"}}`
	clusterJob = `{"kind": "cluster", "account": "123456789012", "subject": "poc-a1b2c"}`
)

func withDeadLetters(t *testing.T) *operatedStack {
	s := newOperatedStack(t)
	s.enqueue(eventDeadLetters, "junk", deployment.AttributeSource, sourceQueue+"group-changed", deployment.AttributeReason, "not \x1b[2JJSON")
	s.enqueue(eventDeadLetters, sweepTick, "DeadLetterQueueSourceArn", sourceQueue+"schedule")
	s.enqueue(eventDeadLetters, probeEvent, "TARGET_ARN", sourceQueue+"schedule", "ERROR_MESSAGE", "access denied")
	s.enqueue(workDeadLetters, clusterJob, "MessageGroupId", "g")
	return s
}

func TestDeadLettersAreListedAndStay(t *testing.T) {
	s := withDeadLetters(t)
	result := s.run("dead-letters", "list")
	require.Zero(t, result.code, result.stderr)
	assert.Equal(t, `m1, sent 2026-03-02 09:00 UTC
  unreadable message, for group-changed
  Why: not \x1b[2JJSON

m2, sent 2026-03-02 09:00 UTC
  sweep tick, for schedule
  Why: it failed every time; the function's log says why

m3, sent 2026-03-02 09:00 UTC
  Probe in 123456789012 us-east-1, for schedule
  Why: access denied

m4, sent 2026-03-02 09:00 UTC
  cluster job poc-a1b2c in 123456789012, for remediate
  Why: it failed every time; the function's log says why

4 dead letters. To try again: `+"`clustersweep dead-letters redrive --stack clustersweep`\n", result.stdout)
	assert.Len(t, s.visible(eventDeadLetters), 3)
	assert.Len(t, s.visible(workDeadLetters), 1)
}

func TestRedriveFindsEachLettersQueue(t *testing.T) {
	s := withDeadLetters(t)
	for i := range 25 {
		s.enqueue(workDeadLetters, fmt.Sprint(i), "MessageGroupId", "g")
	}
	assert.Equal(t, "Sent back 29 dead letters.\n", s.run("dead-letters", "redrive").stdout)
	assert.Equal(t, []string{"junk"}, s.visible("clustersweep-group-changed"))
	assert.ElementsMatch(t, []string{sweepTick, probeEvent}, s.visible("clustersweep-schedule"))
	assert.Len(t, s.visible("clustersweep-remediate.fifo"), 26)
	assert.Equal(t, "No dead letters.\n", s.run("dead-letters", "list").stdout)
}

func TestRedriveTakesOnlyTheGivenIDs(t *testing.T) {
	s := withDeadLetters(t)
	result := s.run("dead-letters", "redrive", "m2", "m9")
	assert.Equal(t, exitUsage, result.code)
	assert.Contains(t, result.stderr, "has the id m9")
	assert.Equal(t, []string{"junk", probeEvent}, s.visible(eventDeadLetters))
}

func TestRedriveGuessesNoQueue(t *testing.T) {
	s := newOperatedStack(t)
	s.enqueue(eventDeadLetters, sweepTick, deployment.AttributeSource, "arn:aws:sqs:us-east-1:123456789012:other-schedule")
	result := s.run("dead-letters", "redrive")
	assert.Equal(t, exitFailed, result.code)
	assert.Contains(t, result.stderr, "--to")
	assert.Zero(t, s.run("dead-letters", "redrive", "--to", "schedule").code)
	assert.Equal(t, []string{sweepTick}, s.visible("clustersweep-schedule"))
}

func TestRedriveEndsThoughLettersComeBack(t *testing.T) {
	s := newOperatedStack(t)
	bury := func() { s.enqueue(eventDeadLetters, "junk", deployment.AttributeSource, sourceQueue+"schedule") }
	sandbox.Handle(s.account, func(*sandbox.Call, *sqs.SendMessageInput) (*sqs.SendMessageOutput, error) {
		bury()
		return &sqs.SendMessageOutput{}, nil
	})
	bury()
	assert.Equal(t, "Sent back 1 dead letter.\n", s.run("dead-letters", "redrive").stdout)
}

func TestAFailedRedriveLosesNoLetter(t *testing.T) {
	s := withDeadLetters(t)
	s.account.Before(sandbox.On("SendMessage", sandbox.Deny))
	result := s.run("dead-letters", "redrive")
	assert.NotZero(t, result.code)
	assert.Contains(t, result.stderr, "sqs:SendMessage is denied")
	assert.Len(t, s.visible(eventDeadLetters), 3)
}

func TestDiscardAsks(t *testing.T) {
	s := withDeadLetters(t)
	assert.Equal(t, exitUsage, s.run("dead-letters", "discard").code)
	assert.Equal(t, "Nothing was deleted.\n", s.answering("n").run("dead-letters", "discard").stdout)
	assert.Equal(t, "Deleted 1 dead letter.\n", s.answering("y").run("dead-letters", "discard", "m1").stdout)
	assert.Equal(t, []string{sweepTick, probeEvent}, s.visible(eventDeadLetters))
}
