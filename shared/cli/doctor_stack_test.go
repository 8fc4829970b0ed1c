package cli

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	stacktypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/dynamostore"
	"github.com/clustersweep/clustersweep/shared/ledger/storetest"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
)

const (
	queueBase        = "http://127.0.0.1:1/" + sandbox.AccountID + "/"
	eventDeadLetters = "clustersweep-dead-letters"
	workDeadLetters  = "clustersweep-dead-letters.fifo"
)

// operatedStack is a deployment named clustersweep, as the operating commands see it: outputs, table and queues.
type operatedStack struct {
	*terminal
	account *sandbox.Account
	book    *ledger.Ledger

	mu     sync.Mutex
	queues map[string][]*queuedMessage
	serial int
}

type queuedMessage struct {
	sqstypes.Message
	hidden bool
}

func newOperatedStack(t *testing.T) *operatedStack {
	account, table := sandbox.New(), storetest.NewDynamo()
	cfg := account.Config()
	intoSandbox := cfg.ServiceOptions[0]
	cfg.HTTPClient, cfg.ServiceOptions = table, []func(string, any){func(service string, options any) {
		if service != dynamodb.ServiceID {
			intoSandbox(service, options)
		}
	}}
	book, err := ledger.Open(t.Context(), dynamostore.New(table.Client(), "ledger"))
	require.NoError(t, err)
	s := &operatedStack{terminal: newTerminal(t).useAWS(cfg, account), account: account, book: book, queues: map[string][]*queuedMessage{}}

	var outputs []stacktypes.Output
	for key, value := range map[string]string{
		deployment.OutputTable: "ledger", deployment.OutputBus: "clustersweep", deployment.OutputTopic: "topic", deployment.OutputMode: "report",
		deployment.OutputSafeguards:       settings.Default().Safeguards(),
		deployment.OutputEventDeadLetters: queueBase + eventDeadLetters, deployment.OutputWorkDeadLetters: queueBase + workDeadLetters,
		deployment.OutputForwardingRegions: sandbox.Europe + "," + sandbox.Home,
	} {
		outputs = append(outputs, stacktypes.Output{OutputKey: &key, OutputValue: &value})
	}
	sandbox.Handle(account, func(_ *sandbox.Call, in *cloudformation.DescribeStacksInput) (*cloudformation.DescribeStacksOutput, error) {
		if *in.StackName != "clustersweep" {
			return nil, sandbox.Error("ValidationError", "no such stack")
		}
		return &cloudformation.DescribeStacksOutput{Stacks: []stacktypes.Stack{{Outputs: outputs}}}, nil
	})
	s.serveQueues()
	return s
}

func (s *operatedStack) decode(result ran, into any) {
	require.NoError(s.t, json.Unmarshal([]byte(result.stdout), into), result.stderr)
}

// enqueue adds a message with attributes given as name and value.
// Those that SQS sets itself are told apart by their names.
func (s *operatedStack) enqueue(queue, body string, attributes ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serial++
	id := fmt.Sprint("m", s.serial)
	message := sqstypes.Message{
		MessageId: &id, ReceiptHandle: &id, Body: &body, MessageAttributes: map[string]sqstypes.MessageAttributeValue{},
		Attributes: map[string]string{"SentTimestamp": fmt.Sprint(s.account.Now().UnixMilli() + int64(s.serial))},
	}
	for pair := range slices.Chunk(attributes, 2) {
		if slices.Contains(sqstypes.MessageSystemAttributeName("").Values(), sqstypes.MessageSystemAttributeName(pair[0])) {
			message.Attributes[pair[0]] = pair[1]
		} else {
			message.MessageAttributes[pair[0]] = sqstypes.MessageAttributeValue{StringValue: &pair[1]}
		}
	}
	s.queues[queue] = append(s.queues[queue], &queuedMessage{Message: message})
}

// visible gives the bodies that a consumer could receive.
func (s *operatedStack) visible(queue string) (bodies []string) {
	s.onQueue(&queue, func(messages *[]*queuedMessage) {
		for _, message := range *messages {
			if !message.hidden {
				bodies = append(bodies, *message.Body)
			}
		}
	})
	return bodies
}

func (s *operatedStack) onQueue(url *string, use func(*[]*queuedMessage)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	messages := s.queues[path.Base(*url)]
	use(&messages)
	s.queues[path.Base(*url)] = messages
}

func (s *operatedStack) serveQueues() {
	sandbox.Handle(s.account, func(_ *sandbox.Call, in *sqs.SendMessageInput) (*sqs.SendMessageOutput, error) {
		if strings.HasSuffix(*in.QueueUrl, ".fifo") != (aws.ToString(in.MessageGroupId) != "" && aws.ToString(in.MessageDeduplicationId) != "") {
			return nil, sandbox.Error("InvalidParameterValue", "a FIFO queue, and no other, takes a group and a deduplication id")
		}
		s.enqueue(strings.TrimPrefix(*in.QueueUrl, queueBase), *in.MessageBody)
		return &sqs.SendMessageOutput{}, nil
	})
	sandbox.Handle(s.account, func(_ *sandbox.Call, in *sqs.ReceiveMessageInput) (*sqs.ReceiveMessageOutput, error) {
		out := &sqs.ReceiveMessageOutput{}
		s.onQueue(in.QueueUrl, func(messages *[]*queuedMessage) { out.Messages = receiveFrom(*messages, int(in.MaxNumberOfMessages)) })
		return out, nil
	})
	sandbox.Handle(s.account, func(_ *sandbox.Call, in *sqs.DeleteMessageInput) (*sqs.DeleteMessageOutput, error) {
		s.onQueue(in.QueueUrl, func(messages *[]*queuedMessage) {
			*messages = slices.DeleteFunc(*messages, func(m *queuedMessage) bool { return *m.ReceiptHandle == *in.ReceiptHandle })
		})
		return &sqs.DeleteMessageOutput{}, nil
	})
	sandbox.Handle(s.account, func(_ *sandbox.Call, in *sqs.ChangeMessageVisibilityInput) (*sqs.ChangeMessageVisibilityOutput, error) {
		s.onQueue(in.QueueUrl, func(messages *[]*queuedMessage) {
			at := slices.IndexFunc(*messages, func(m *queuedMessage) bool { return *m.ReceiptHandle == *in.ReceiptHandle })
			(*messages)[at].hidden = in.VisibilityTimeout > 0
		})
		return &sqs.ChangeMessageVisibilityOutput{}, nil
	})
	sandbox.Handle(s.account, func(_ *sandbox.Call, in *sqs.GetQueueAttributesInput) (*sqs.GetQueueAttributesOutput, error) {
		return &sqs.GetQueueAttributesOutput{Attributes: map[string]string{
			"ApproximateNumberOfMessages": fmt.Sprint(len(s.visible(*in.QueueUrl))), "ApproximateNumberOfMessagesNotVisible": "0",
		}}, nil
	})
}

// receiveFrom gives nothing of a FIFO group while one of its messages is hidden.
func receiveFrom(messages []*queuedMessage, limit int) (received []sqstypes.Message) {
	busy := map[string]bool{}
	for _, message := range messages {
		group := message.Attributes["MessageGroupId"]
		if message.hidden {
			busy[group] = group != ""
		} else if !busy[group] && len(received) < limit {
			message.hidden, received = true, append(received, message.Message)
		}
	}
	return received
}
