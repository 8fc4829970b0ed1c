package work_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/clustersweep/clustersweep/shared/work"
)

func TestDecodeSaysWhatIsWrong(t *testing.T) {
	for body, want := range map[string]string{
		`nonsense`:                                        "not a job",
		`{"kind":"wipe","account":"1"}`:                   `"wipe" is not a kind of job`,
		`{"kind":"sweep"}`:                                "no account",
		`{"kind":"cluster","account":"1"}`:                "no subject",
		`{"kind":"group","account":"1","subject":"sg-1"}`: "no region",
	} {
		_, err := work.Decode([]byte(body))
		assert.ErrorContains(t, err, want)
	}
}

func TestGroupsAndIDsFitSQSWhateverTheName(t *testing.T) {
	job := work.Job{Kind: work.ClusterCheck, Account: "123456789012", Subject: strings.Repeat("é \n", 200)}
	assert.Regexp(t, `^[!-~]{1,128}$`, job.Group())
	assert.Regexp(t, `^[!-~]{1,128}$`, work.Message{Job: job, Attempt: job.Subject}.ID())
}

func TestMergeKeepsTheNewestClaimsOnce(t *testing.T) {
	var job work.Job
	for _, second := range []int{3, 9, 1, 9, 7, 5, 2} {
		job = work.Job{Claims: []work.Claim{{EventID: strconv.Itoa(second), At: time.Unix(int64(second), 0)}}}.Merge(job)
	}
	var ids string
	for _, claim := range job.Claims {
		ids += claim.EventID
	}
	assert.Equal(t, "9753", ids)
}
