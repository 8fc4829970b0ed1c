package dynamostore

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/ledger"
)

const (
	versionKey = "version"
	valueKey   = "value"
	partsKey   = "parts"
	// sortPrefix begins every sort key, since DynamoDB refuses an empty one.
	sortPrefix = "#"
)

type attributes = map[string]types.AttributeValue

// row is one DynamoDB item. If it has parts, they hold its value.
type row struct {
	ledger.Item
	parts int64
}

// newVersion is random, so that a write needs no read, and an item that is deleted and made again has a new one.
func newVersion() int64 { return 1 + rand.Int64N(math.MaxInt64) } //nolint:gosec // A version needs no secrecy.

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

func encodeKey(key ledger.Key) attributes {
	return attributes{deployment.PartitionKey: text(key.Partition), deployment.SortKey: text(sortPrefix + key.Sort)}
}

func (r row) encode() attributes {
	stored := encodeKey(r.Key)
	stored[versionKey] = number(r.Version)
	if len(r.Value) > 0 {
		stored[valueKey] = &types.AttributeValueMemberB{Value: r.Value}
	}
	if r.parts > 0 {
		stored[partsKey] = number(r.parts)
	}
	if !r.Expires.IsZero() {
		stored[deployment.ExpiresKey] = number(r.Expires.Unix())
	}
	return stored
}

func decodeRow(stored attributes) (row, error) {
	var r row
	r.Partition = textOf(stored[deployment.PartitionKey])
	r.Sort = strings.TrimPrefix(textOf(stored[deployment.SortKey]), sortPrefix)
	r.Version, r.parts = numberOf(stored[versionKey]), numberOf(stored[partsKey])
	if value, ok := stored[valueKey].(*types.AttributeValueMemberB); ok {
		r.Value = value.Value
	}
	if seconds := numberOf(stored[deployment.ExpiresKey]); seconds != 0 {
		r.Expires = time.Unix(seconds, 0).UTC()
	}
	if r.Version == 0 {
		return r, fmt.Errorf("ledger record %s %s has no version; clustersweep did not write it", r.Partition, r.Sort)
	}
	return r, nil
}

func textOf(value types.AttributeValue) string {
	if s, ok := value.(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

// numberOf is 0 for anything but a whole number.
func numberOf(value types.AttributeValue) int64 {
	if n, ok := value.(*types.AttributeValueMemberN); ok {
		if parsed, err := strconv.ParseInt(n.Value, 10, 64); err == nil {
			return parsed
		}
	}
	return 0
}
