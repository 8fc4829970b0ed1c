package work_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/clustersweep/clustersweep/shared/sorted"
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
	job := work.Job{Kind: work.GroupCheck, Account: "123456789012", Subject: strings.Repeat("é \n", 200)}
	assert.Regexp(t, `^[!-~]{1,128}$`, job.Group())
	assert.Regexp(t, `^[!-~]{1,128}$`, work.Message{Job: job, Attempt: job.Subject}.ID())
}

func TestOnlySoManyJobsSurveyOneAccountAtOnce(t *testing.T) {
	groupOf := func(kind work.Kind, account, subject string) string {
		return work.Job{Kind: kind, Account: account, Subject: subject}.Group()
	}
	surveys := sorted.Set([]string{
		groupOf(work.Sweep, "1", ""), groupOf(work.RuleRun, "1", "nightly"), groupOf(work.ClusterCheck, "1", "dev"), groupOf(work.ClusterCheck, "1", "prod"),
	})
	assert.Len(t, surveys, work.Surveys)
	assert.NotEqual(t, groupOf(work.Sweep, "1", ""), groupOf(work.ClusterCheck, "1", "dev"), "no check holds up the sweep")
	assert.NotContains(t, surveys, groupOf(work.ClusterCheck, "2", "dev"))
	assert.NotContains(t, surveys, groupOf(work.GroupCheck, "1", "sg-1"), "an open port waits for neither")
	assert.NotContains(t, surveys, groupOf(work.Restore, "1", "dev-worker-profile"), "nor does a failing launch")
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
