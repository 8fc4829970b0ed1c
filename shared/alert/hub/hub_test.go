package hub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/alert"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
)

type imported struct {
	ID                                                                string `json:"Id"`
	Account                                                           string `json:"AwsAccountId"`
	ProductArn, RecordState, CreatedAt, UpdatedAt, Title, Description string
}

// console is Security Hub behind the real client, which checks the required fields.
type console struct {
	*Hub
	t        *testing.T
	now      time.Time
	refusing bool
	received []imported
}

func newConsole(t *testing.T) *console {
	book, err := ledger.Open(t.Context(), memstore.New())
	require.NoError(t, err)
	c := &console{t: t, now: time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)}
	cfg := aws.Config{Region: "us-gov-west-1", BaseEndpoint: aws.String("http://127.0.0.1:1"), HTTPClient: c}
	c.Hub = New(cfg, alert.Origin{Stack: "sweeper", Region: cfg.Region, Account: "111111111111"}, "aws-us-gov", book)
	return c
}

func (c *console) Do(r *http.Request) (*http.Response, error) {
	var request struct{ Findings []imported }
	require.NoError(c.t, json.NewDecoder(r.Body).Decode(&request))
	require.LessOrEqual(c.t, len(request.Findings), 100)
	c.received = append(c.received, request.Findings...)
	response := httptest.NewRecorder()
	if c.refusing {
		fmt.Fprintf(response, `{"FailedCount": 1, "FailedFindings": [{"Id": %q, "ErrorMessage": "no"}]}`, request.Findings[0].ID)
	}
	return response.Result(), nil
}

func (c *console) sync(whole bool, findings ...finding.Finding) []imported {
	c.now, c.received = c.now.Add(time.Hour), nil
	err := c.Sync(c.t.Context(), alert.Report{Account: "222222222222", Findings: findings, Whole: whole}, c.now)
	require.Equal(c.t, c.refusing, err != nil, "error: %v", err)
	return c.received
}

func group(id string) finding.Finding {
	return finding.New(finding.GroupOpenAdminPort, finding.Resource{ID: id, Name: strings.Repeat("n", 300)}, strings.Repeat("s", 2000))
}

func TestAFindingIsArchivedWhenItsProblemIsGone(t *testing.T) {
	c, open := newConsole(t), group("sg-1")
	first := c.sync(true, open)
	require.Len(t, first, 1)
	assert.Equal(t, "ACTIVE", first[0].RecordState)
	assert.Equal(t, "111111111111", first[0].Account)
	assert.Equal(t, "arn:aws-us-gov:securityhub:us-gov-west-1:111111111111:product/111111111111/default", first[0].ProductArn)
	assert.Len(t, first[0].Title, 256)
	assert.Len(t, first[0].Description, 1024)

	assert.Empty(t, c.sync(true, open))
	assert.Empty(t, c.sync(false), "a partial report shows nothing to be gone")
	c.now = c.now.Add(refreshAfter)
	assert.Len(t, c.sync(true, open), 1)

	open.Status = finding.Repaired
	last := c.sync(false, open)
	require.Len(t, last, 1)
	assert.Equal(t, []string{first[0].ID, first[0].CreatedAt, "ARCHIVED"}, []string{last[0].ID, last[0].CreatedAt, last[0].RecordState})
	assert.Greater(t, last[0].UpdatedAt, first[0].UpdatedAt)
	assert.Empty(t, c.sync(true))
}

func TestARefusedFindingIsSentAgain(t *testing.T) {
	c := newConsole(t)
	var findings []finding.Finding
	for i := range 150 {
		findings = append(findings, group(fmt.Sprint("sg-", i)))
	}
	c.refusing = true
	assert.Len(t, c.sync(true, findings...), 150)
	c.refusing = false
	assert.Len(t, c.sync(true, findings...), 2, "one of each batch was refused")
	assert.Len(t, c.sync(true), 150)
}
