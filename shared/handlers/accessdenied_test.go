package handlers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/settings"
)

func deniedCall(role, call string) events.Event {
	return events.Event{
		Source: "ec2.amazonaws.com", Name: call, ErrorCode: "UnauthorizedOperation",
		ErrorMessage: "You are not authorized to perform this operation. Encoded authorization failure message: c2VjcmV0",
		Principal:    events.Principal{Type: "AssumedRole", RoleARN: "arn:aws:iam::123456789012:role/" + role},
	}
}

const machineAPIRole = "shop-openshift-machine-api-aws-cloud-credentials"

func TestAnOperatorsDeniedCallsBecomeOneAlertPerAction(t *testing.T) {
	pad := watchingDenials(t, settings.Report)
	for range 20 {
		pad.deliver(deniedCall(machineAPIRole, "DescribeSubnets"))
	}
	emails := pad.emails()
	require.Len(t, emails, 1)
	assert.Contains(t, emails[0], "credentials/missing-permission")
	assert.Contains(t, emails[0], "The machine-api operator was denied ec2:DescribeSubnets.")
	assert.NotContains(t, emails[0], "c2VjcmV0")

	pad.deliver(deniedCall(machineAPIRole, "DescribeImages"))
	assert.Len(t, pad.emails(), 1)
	assert.Empty(t, pad.account.Calls(), "the function has no permission to read the account")
}

func TestOtherDeniedCallsRaiseNoAlert(t *testing.T) {
	pad := watchingDenials(t, settings.Report)
	pad.deliver(deniedCall("developer", "DescribeSubnets"))
	assert.Empty(t, pad.emails())

	off := watchingDenials(t, settings.Off)
	off.deliver(deniedCall(machineAPIRole, "DescribeSubnets"))
	assert.Empty(t, off.emails())
}

func watchingDenials(t *testing.T, mode settings.Mode) *launchPad {
	t.Helper()
	pad := newLaunchPad(t, mode)
	pad.Settings.Deploy.AccessDenied = true
	return pad
}
