//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	lambdaevents "github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Functions that still have work after this many rounds are in a loop.
const mostRounds = 50

type code struct{ S3Key string }

// lambda is a function as the template describes it, and its process once it has one.
type lambda struct {
	FunctionName, Role, Handler string
	Timeout                     int
	Code                        code
	Layers                      []string
	Environment                 struct{ Variables map[string]string }
	LoggingConfig               struct{ LogGroup string }

	queue     string
	batchSize int32
	emulator  *process
	url       string
}

func readLambdas(t testing.TB, home *stack) (lambdas []*lambda) {
	type mapping struct {
		FunctionName, EventSourceArn string
		BatchSize                    int32
	}
	for _, f := range resources[*lambda](t, home, "AWS::Lambda::Function") {
		for _, m := range resources[mapping](t, home, "AWS::Lambda::EventSourceMapping") {
			if m.FunctionName == f.FunctionName {
				f.queue, f.batchSize = m.EventSourceArn, m.BatchSize
			}
		}
		require.NotEmpty(t, f.queue, f.FunctionName)
		lambdas = append(lambdas, f)
	}
	slices.SortFunc(lambdas, func(a, b *lambda) int { return strings.Compare(a.FunctionName, b.FunctionName) })
	return lambdas
}

// asset is the folder that the CDK CLI zips and uploads.
func (w *world) asset(t testing.TB, c code) string {
	folders, err := filepath.Glob(filepath.Join(w.assembly, "asset."+strings.TrimSuffix(c.S3Key, ".zip")+"*"))
	require.NoError(t, err)
	require.Len(t, folders, 1)
	return folders[0]
}

func (w *world) start(t testing.TB, f *lambda) {
	require.True(t, w.roles.assume("lambda.amazonaws.com", f.Role))
	require.Len(t, f.Layers, 1)
	layer := w.asset(t, resources[struct{ Content code }](t, w.home, "AWS::Lambda::LayerVersion")[f.Layers[0]].Content)

	invoke, runtime := freeAddress(t), freeAddress(t)
	command := exec.Command(tool(t, "E2E_EMULATOR"), "--log-level", "error",
		"--runtime-interface-emulator-address", invoke, "--runtime-api-address", runtime, filepath.Join(w.asset(t, f.Code), f.Handler))
	command.Env = append(w.environment(w.gateway.keyFor(f.Role)), fmt.Sprint("AWS_LAMBDA_FUNCTION_TIMEOUT=", f.Timeout))
	for name, value := range f.Environment.Variables {
		command.Env = append(command.Env, name+"="+strings.Replace(value, "/opt/", layer+"/", 1))
	}
	f.emulator = startProcess(w.t, command, filepath.Join(w.folder, f.FunctionName+".log"))
	f.emulator.awaitListening(t, invoke)
	f.url = "http://" + invoke + "/2015-03-31/functions/function/invocations"

	// These are the calls that the Lambda service makes with the function's role.
	_, err := w.pollerOf(f).GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{QueueUrl: new(queueURL(f.queue))})
	require.NoError(t, err)
	stream := regionalARN("logs", homeRegion, homeAccount, "log-group:"+f.LoggingConfig.LogGroup+":log-stream:first")
	for _, action := range []string{"logs:CreateLogStream", "logs:PutLogEvents"} {
		w.roles.authorize(f.Role, access{action: action, resource: stream})
	}
}

func (w *world) pollerOf(f *lambda) *sqs.Client {
	return sqs.NewFromConfig(configFor(w.gateway.url, w.gateway.keyFor(f.Role)))
}

func (w *world) send(queue, body string) {
	input := &sqs.SendMessageInput{QueueUrl: new(queueURL(queue)), MessageBody: &body}
	if strings.HasSuffix(queue, ".fifo") {
		input.MessageGroupId, input.MessageDeduplicationId = new("test"), new("test")
	}
	_, err := sqs.NewFromConfig(w.direct).SendMessage(w.t.Context(), input)
	assert.NoError(w.t, err)
	select {
	case w.sent <- struct{}{}:
	default:
	}
}

// drain stands in for the event source mappings. Any message that a function fails is the test's failure.
func (w *world) drain(t testing.TB) {
	t.Helper()
	for range mostRounds {
		busy := false
		for _, f := range w.lambdas {
			busy = w.poll(t, f) || busy
		}
		if !busy {
			return
		}
	}
	t.Fatal("the functions do not come to rest")
}

func (w *world) poll(t testing.TB, f *lambda) bool {
	t.Helper()
	poller, url := w.pollerOf(f), queueURL(f.queue)
	received, err := poller.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{
		QueueUrl: &url, MaxNumberOfMessages: f.batchSize,
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameAll},
	})
	require.NoError(t, err)
	if len(received.Messages) == 0 {
		return false
	}
	var batch lambdaevents.SQSEvent
	for _, m := range received.Messages {
		batch.Records = append(batch.Records, lambdaevents.SQSMessage{
			MessageId: aws.ToString(m.MessageId), Body: aws.ToString(m.Body), Attributes: m.Attributes, EventSourceARN: f.queue,
		})
	}
	w.invoke(t, f, batch)
	for _, m := range received.Messages {
		_, err := poller.DeleteMessage(t.Context(), &sqs.DeleteMessageInput{QueueUrl: &url, ReceiptHandle: m.ReceiptHandle})
		require.NoError(t, err)
	}
	return true
}

func (w *world) invoke(t testing.TB, f *lambda, batch lambdaevents.SQSEvent) {
	t.Helper()
	if f.emulator == nil {
		w.start(t, f)
	}
	response, err := http.Post(f.url, "application/json", strings.NewReader(toJSON(batch)))
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	if !json.Valid(answer) || strings.TrimSpace(string(answer)) != `{"batchItemFailures":[]}` {
		log, err := os.ReadFile(f.emulator.log)
		require.NoError(t, err)
		t.Errorf("%s answered %s; its log ends:\n%s", f.FunctionName, answer, log[max(0, len(log)-2000):])
	}
}
