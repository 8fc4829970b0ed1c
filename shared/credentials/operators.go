package credentials

import (
	"regexp"
	"strings"
)

// operator is a cluster component that has credentials of its own.
type operator struct {
	title string
	// request names the users of mint mode, and secret, as namespace-name, the roles of ccoctl and ROSA.
	request, secret string
}

var operators = []operator{
	{"machine-api", "openshift-machine-api-aws", "openshift-machine-api-aws-cloud-credentials"},
	{"ingress", "openshift-ingress", "openshift-ingress-operator-cloud-credentials"},
	{"image-registry", "openshift-image-registry", "openshift-image-registry-installer-cloud-credentials"},
	{"aws-ebs-csi-driver", "aws-ebs-csi-driver-operator", "openshift-cluster-csi-drivers-ebs-cloud-credentials"},
	{"aws-efs-csi-driver", "openshift-aws-efs-csi-driver", "openshift-cluster-csi-drivers-aws-efs-cloud-credentials"},
	{"cloud-credential", "cloud-credential-operator-iam-ro", "openshift-cloud-credential-operator-cloud-credential-operator-iam-ro-creds"},
	{"cloud-network-config", "openshift-cloud-network-config-controller-aws", "openshift-cloud-network-config-controller-cloud-credentials"},
	{"cloud-ingress", "cloud-ingress-operator-credentials-aws", "openshift-cloud-ingress-operator-cloud-ingress-operator-credentials-aws"},
	{"cluster-api", "openshift-cluster-api-aws", "openshift-cluster-api-capa-manager-bootstrap-credentials"},
	{"aws-load-balancer", "aws-load-balancer-operator", "aws-load-balancer-operator-aws-load-balancer-operator"},
	{"aws-load-balancer-controller", "aws-load-balancer-controller", "aws-load-balancer-operator-aws-load-balancer-controller-cluster"},
	{"capa-controller", "", "kube-system-capa-controller-manager"},
	{"control-plane", "", "kube-system-control-plane-operator"},
	{"kube-controller-manager", "", "kube-system-kube-controller-manager"},
	{"kms-provider", "", "kube-system-kms-provider"},
}

const (
	// ccoctl cuts a role's name at IAM's limit, which after the longest prefix leaves shortestRemnant.
	longestRoleName = 64
	shortestRemnant = 31
	// The Cloud Credential Operator cuts a request's name to this in a user's.
	longestRequestPart = 37
)

var (
	otherOperatorRole = regexp.MustCompile(`.-(openshift-.+)-(?:credentials|creds)$`)
	mintedUser        = regexp.MustCompile(`^(.+)-[a-z0-9]{5}$`)
)

// operatorOfRole names the operator for which ccoctl or ROSA would make a role of this name, or is empty.
func operatorOfRole(name string) string {
	for _, known := range operators {
		shortest := len(known.secret)
		if len(name) == longestRoleName {
			shortest = shortestRemnant
		}
		for length := len(known.secret); length >= shortest; length-- {
			if strings.HasSuffix(name, "-"+known.secret[:length]) {
				return known.title
			}
		}
	}
	return firstGroup(otherOperatorRole, name)
}

// operatorOfUser does the same for a user of mint mode.
func operatorOfUser(name string) string {
	stem := firstGroup(mintedUser, name)
	for _, known := range operators {
		if known.request != "" && strings.HasSuffix(stem, "-"+known.request[:min(len(known.request), longestRequestPart)]) {
			return known.title
		}
	}
	return ""
}

func firstGroup(expression *regexp.Regexp, text string) string {
	if match := expression.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
