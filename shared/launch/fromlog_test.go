package launch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const request = "0a1b2c3d-0000-4000-8000-000000000001"

// Each want is code|cluster|controller|count|error code|message, or empty.
var logs = map[string]struct{ text, want string }{
	"SDK v1": {
		"E1005 09:14:02.5 1 awsmachine_controller.go:529] \"unable to create instance\" err=<\n" +
			"\tfailed to create AWSMachine instance: failed to run instance: InvalidParameterValue: " + emptyGroup + "\n" +
			"\t\tstatus code: 400, request id: " + request + "\n" + ` > controller="awsmachine" cluster="capi/shop"`,
		"launch/empty-group-id|shop|Cluster API|1|InvalidParameterValue|" + emptyGroup,
	},
	"one attempt logged twice": {
		strings.Repeat(`{"level":"error","msg":"Reconciler error","err":"failed to run instance: InvalidParameterValue: `+emptyGroup+
			`\n\tstatus code: 400, request id: `+request+`"}`+"\n", 2),
		"launch/empty-group-id||Cluster API|1|InvalidParameterValue|" + emptyGroup,
	},
	"SDK v2": {
		`[pod/capa] err="failed to run instance: operation error EC2: RunInstances, https response error StatusCode: 400, RequestID: ` + request +
			`, api error InvalidKeyPair.NotFound: The key pair 'k' does not exist" machine="capi/shop-7xk2p-worker-a"`,
		"launch/unknown|shop-7xk2p|Cluster API|1|InvalidKeyPair.NotFound|The key pair 'k' does not exist",
	},
	"SDK v2 after retries": {
		"operation error EC2: RunInstances, exceeded maximum number of attempts, 3, https response error StatusCode: 503, api error RequestLimitExceeded: Request limit exceeded.",
		"launch/throttled|||1|RequestLimitExceeded|Request limit exceeded.",
	},
	"Machine API, retried": {
		strings.Repeat("E1005 1 actuator.go:72] shop-7xk2p-worker-a-x8z9b error: failed to launch instance: error launching instance: Max spot instance count exceeded\n", 3),
		"launch/quota|shop-7xk2p|the Machine API|3||Max spot instance count exceeded",
	},
	"folded YAML": {
		"status:\n  errorMessage: 'error launching instance: The security group ''sg-0ab1'' does not\n    exist in VPC ''vpc-0cd2'''\n  phase: Failed\n",
		"launch/group-not-found||the Machine API|1||The security group 'sg-0ab1' does not exist in VPC 'vpc-0cd2'",
	},
	"Karpenter": {
		`{"level":"ERROR","message":"failed launching nodeclaim","error":"with fleet error(s), UnfulfillableCapacity: Unable to fulfill capacity.; InsufficientInstanceCapacity: No."}`,
		"launch/capacity||Karpenter|1|UnfulfillableCapacity|Unable to fulfill capacity.",
	},
	"AWS CLI": {
		"An error occurred (VcpuLimitExceeded) when calling the RunInstances operation: Too many.",
		"launch/quota|||1|VcpuLimitExceeded|Too many.",
	},
	"SDK v1 in another program's words": {
		"2026/10/05 09:14:02 RunInstances: UnauthorizedOperation: You are not authorized to perform this operation.\n\tstatus code: 403, request id: " + request,
		"launch/missing-permission|||1|UnauthorizedOperation|You are not authorized to perform this operation.",
	},
	"an unknown error behind a hint": {
		"failed to create instance: InvalidAMIID.NotFound: No such image\n\tstatus code: 400, request id: " + request,
		"launch/unknown|||1|InvalidAMIID.NotFound|No such image",
	},
	"an unknown error alone, v1": {"InvalidAMIID.NotFound: No such image\n\tstatus code: 400", "launch/unknown|||1|InvalidAMIID.NotFound|No such image"},
	"an unknown error alone, v2": {"api error InvalidAMIID.NotFound: No such image", "launch/unknown|||1|InvalidAMIID.NotFound|No such image"},
	"a hint and no error of AWS": {"failed to create instance: WaitingForBootstrap: no data yet\nReconcileError: try again", ""},
	"the message alone":          {emptyGroup, "launch/empty-group-id|||1||" + emptyGroup},
	"from a web page":            {strings.ReplaceAll(emptyGroup, " ", "\u00a0"), "launch/empty-group-id|||1||" + emptyGroup},
	"code and message":           {"RequestLimitExceeded: Request limit exceeded.", "launch/throttled|||1|RequestLimitExceeded|Request limit exceeded."},
	"the code alone":             {"InsufficientHostCapacity: None left", "launch/capacity|||1|InsufficientHostCapacity|None left"},
	"another call, v1":           {"failed to describe subnets: UnauthorizedOperation: You are not authorized to perform this operation.", ""},
	"another call, v2":           {"operation error EC2: StartInstances, api error InsufficientInstanceCapacity: Insufficient capacity.", ""},
	"another call, CLI":          {"An error occurred (UnauthorizedOperation) when calling the DescribeVpcs operation: You are not authorized to do that.", ""},
	"progress, no error":         {"INFO Creating EC2 instance: shop-7xk2p-worker-a\nINFO creating fleet for 3 pods", ""},
	"dry run":                    {"operation error EC2: RunInstances, api error DryRunOperation: Request would have succeeded", ""},
}

func TestLogs(t *testing.T) {
	for name, log := range logs {
		for _, text := range []string{log.text, strings.ReplaceAll(log.text, "\n", "\r\n")} {
			in := readInput(t, text)
			require.Empty(t, in.Problems, name)
			var got []string
			for _, c := range in.Tally.Cases() {
				got = append(got, fmt.Sprintf("%s|%s|%s|%d|%s|%s", c.Code(), c.Cluster, c.Controller, c.Count, c.ErrorCode, c.Message))
			}
			assert.Equal(t, log.want, strings.Join(got, "\n"), name)
		}
	}
}
