package credentials

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/events"
)

func TestOperatorsAreToldByTheirRolesAndUsers(t *testing.T) {
	for role, want := range map[string]string{
		"shop-openshift-ingress-operator-cloud-credentials":                             "ingress",
		"shop-openshift-cloud-ingress-operator-cloud-ingress-operator-credentials"[:64]: "cloud-ingress",
		"a-name-of-thirty-two-characters0-openshift-cluster-csi-drivers-e":              "aws-ebs-csi-driver",
		"shop-a1b2-kube-system-capa-controller-manager":                                 "capa-controller",
		"shop-openshift-new-operator-credentials":                                       "openshift-new-operator",
		"ManagedOpenShift-Installer-Role":                                               "",
		"my-openshift-admin":                                                            "",
	} {
		assert.Equal(t, want, operatorOfRole(role), role)
	}
	for user, want := range map[string]string{
		"shop-7xk2p-openshift-machine-api-aws-b4x9z":             "machine-api",
		"shop-7xk2p-openshift-cloud-network-config-contro-b4x9z": "cloud-network-config",
		"openshift-admin": "",
	} {
		assert.Equal(t, want, operatorOfUser(user), user)
	}
}

func TestADenialTakesActionResourceAndLimitFromTheMessage(t *testing.T) {
	event := events.Event{
		Source: "s3.amazonaws.com", Name: "PutBucketEncryption", ErrorCode: "AccessDenied",
		Principal: events.Principal{Type: "IAMUser", ARN: "arn:aws:iam::111122223333:user/shop-7xk2p-openshift-image-registry-b4x9z"},
	}
	const refused = `User: x is not authorized to perform: s3:PutEncryptionConfiguration on resource: "arn:aws:s3:::images" `
	for message, fix := range map[string]string{
		"Access Denied": `"Action":["s3:PutBucketEncryption"],"Resource":["*"]`,
		refused + "because no identity-based policy allows it":        `"Action":["s3:PutEncryptionConfiguration"],"Resource":["arn:aws:s3:::images"]`,
		refused + "with an explicit deny in a service control policy": "A service control policy refuses",
		refused + "with an explicit deny in an identity-based policy": "A Deny statement refuses",
		refused + "because no permissions boundary allows it":         "A permissions boundary refuses",
	} {
		event.ErrorMessage = message
		denial, ok := DenialIn(event)
		require.True(t, ok)
		assert.Contains(t, denial.Finding().Fix, fix)
		assert.Contains(t, denial.Finding().Summary, "image-registry")
	}
	event.ErrorCode = "DryRunOperation"
	_, ok := DenialIn(event)
	assert.False(t, ok)
}
