package storetest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/deployment"
)

// DynamoDB's limits, in bytes.
const (
	maxItem = 400 << 10
	maxPage = 1 << 20
	maxSort = 1024
)

var errCondition = errors.New("the conditional request failed")

// Attribute is a DynamoDB value, as on the wire.
type Attribute struct {
	S string `json:",omitempty"`
	N string `json:",omitempty"`
	B []byte `json:",omitempty"`
}

// Record is a DynamoDB item, as on the wire.
type Record map[string]Attribute

// Dynamo is one DynamoDB table in memory, for the real SDK client to call. It enforces the limits on
// size, and refuses reads that are not consistent and expressions that it does not know.
type Dynamo struct {
	// LoseAnswer, if set, is asked after each write has taken effect. If it says so, the caller gets an error.
	LoseAnswer func(written Record) bool

	mu      sync.Mutex
	records map[[2]string]Record
}

// NewDynamo returns a table that holds the records.
func NewDynamo(records ...Record) *Dynamo {
	d := &Dynamo{records: map[[2]string]Record{}}
	for _, record := range records {
		d.records[record.key()] = record
	}
	return d
}

// Client calls the table without a network.
func (d *Dynamo) Client() *dynamodb.Client {
	return dynamodb.New(dynamodb.Options{
		Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1:1"), HTTPClient: d,
		Credentials: aws.AnonymousCredentials{}, Retryer: cloud.NewRetryer(0),
	})
}

// Records returns the table's content, in order.
func (d *Dynamo) Records() []Record {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.sorted()
}

type dynamoRequest struct {
	Key, Item, ExclusiveStartKey, ExpressionAttributeValues   Record
	ExpressionAttributeNames                                  map[string]string
	ConditionExpression, KeyConditionExpression, ReturnValues string
	ConsistentRead                                            bool
}

type dynamoAnswer struct {
	Item, Attributes, LastEvaluatedKey Record   `json:",omitempty"`
	Items                              []Record `json:",omitempty"`
	Type                               string   `json:"__type,omitempty"`
	Message                            string   `json:"message,omitempty"`
}

// Do implements aws.HTTPClient.
func (d *Dynamo) Do(r *http.Request) (*http.Response, error) {
	var request dynamoRequest
	if err := cmp.Or(r.Context().Err(), json.NewDecoder(r.Body).Decode(&request)); err != nil {
		return nil, err
	}
	_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	answer, err := d.answer(operation, request)
	status := http.StatusOK
	switch {
	case errors.Is(err, errCondition):
		status, answer = http.StatusBadRequest, dynamoAnswer{Type: "ConditionalCheckFailedException", Message: err.Error()}
	case err != nil:
		status, answer = http.StatusBadRequest, dynamoAnswer{Type: "ValidationException", Message: err.Error()}
	case request.Item != nil && d.LoseAnswer != nil && d.LoseAnswer(request.Item):
		status, answer = http.StatusInternalServerError, dynamoAnswer{Type: "InternalServerError"}
	}
	response := httptest.NewRecorder()
	response.WriteHeader(status)
	err = json.NewEncoder(response).Encode(answer)
	return response.Result(), err
}

func (d *Dynamo) answer(operation string, request dynamoRequest) (dynamoAnswer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch err := request.checkPlaceholders(); {
	case err != nil:
		return dynamoAnswer{}, err
	case operation == "PutItem":
		return d.replace(request.Item.key(), request)
	case operation == "DeleteItem":
		return d.replace(request.Key.key(), request)
	case operation == "GetItem" && request.ConsistentRead:
		return dynamoAnswer{Item: d.records[request.Key.key()]}, nil
	case operation == "Query" && request.ConsistentRead:
		return d.query(request)
	}
	return dynamoAnswer{}, fmt.Errorf("%s is unknown, or is not a consistent read", operation)
}

func (d *Dynamo) replace(key [2]string, request dynamoRequest) (answer dynamoAnswer, err error) {
	if key[0] == "" || key[1] == "" || len(key[1]) > maxSort || request.Item.size() > maxItem {
		return answer, errors.New("a key is empty or too long, or the item is too large")
	}
	old := d.records[key]
	if err := request.checkCondition(old); err != nil {
		return answer, err
	}
	if d.records[key] = request.Item; request.Item == nil {
		delete(d.records, key)
	}
	if request.ReturnValues == "ALL_OLD" {
		answer.Attributes = old
	}
	return answer, nil
}

var (
	placeholder  = regexp.MustCompile(`[#:]\w+`)
	term         = regexp.MustCompile(`^(?:attribute_not_exists\((#\w+)\)|(#\w+) = (:\w+))$`)
	keyCondition = regexp.MustCompile(`^#pk = (:\w+) AND #sk (?:>= (:\w+)|BETWEEN (:\w+) AND (:\w+))$`)
)

func (r dynamoRequest) checkPlaceholders() error {
	used := slices.Sorted(slices.Values(placeholder.FindAllString(r.ConditionExpression+r.KeyConditionExpression, -1)))
	given := slices.AppendSeq(slices.Collect(maps.Keys(r.ExpressionAttributeNames)), maps.Keys(r.ExpressionAttributeValues))
	if slices.Sort(given); !slices.Equal(slices.Compact(used), given) {
		return fmt.Errorf("the expression uses %v, and the request defines %v", used, given)
	}
	return nil
}

func (r dynamoRequest) checkCondition(old Record) error {
	if r.ConditionExpression == "" {
		return nil
	}
	for text := range strings.SplitSeq(r.ConditionExpression, " OR ") {
		match := term.FindStringSubmatch(text)
		if match == nil {
			return fmt.Errorf("unknown condition %q", text)
		}
		value, exists := old[r.ExpressionAttributeNames[match[1]+match[2]]]
		if match[1] != "" && !exists || match[2] != "" && exists && value.N == r.ExpressionAttributeValues[match[3]].N {
			return nil
		}
	}
	return errCondition
}

func (d *Dynamo) query(request dynamoRequest) (answer dynamoAnswer, err error) {
	match, values := keyCondition.FindStringSubmatch(request.KeyConditionExpression), request.ExpressionAttributeValues
	if match == nil {
		return answer, fmt.Errorf("unknown key condition %q", request.KeyConditionExpression)
	}
	first, last, size := values[match[2]+match[3]].S, values[match[4]].S, 0
	if first == "" || last != "" && first > last {
		return answer, errors.New("the bounds are empty or out of order")
	}
	for _, record := range d.sorted() {
		key := record.key()
		if key[0] != values[match[1]].S || key[1] < first || last != "" && key[1] > last || key[1] <= request.ExclusiveStartKey.key()[1] {
			continue
		}
		answer.Items = append(answer.Items, record)
		if size += record.size(); size >= maxPage {
			answer.LastEvaluatedKey = Record{deployment.PartitionKey: {S: key[0]}, deployment.SortKey: {S: key[1]}}
			break
		}
	}
	return answer, nil
}

func (d *Dynamo) sorted() []Record {
	return slices.SortedFunc(maps.Values(d.records), func(a, b Record) int {
		return cmp.Or(cmp.Compare(a.key()[0], b.key()[0]), cmp.Compare(a.key()[1], b.key()[1]))
	})
}

func (r Record) key() [2]string {
	return [2]string{r[deployment.PartitionKey].S, r[deployment.SortKey].S}
}

func (r Record) size() (size int) {
	for name, value := range r {
		size += len(name) + len(value.S) + len(value.N) + len(value.B)
	}
	return size
}
