package finding

import (
	"maps"
	"slices"
	"strings"
)

// Code names a kind of finding, as family/name.
type Code string

// The codes; docs/findings.md has an entry for each.
//
//nolint:gosec // The credentials/ codes are no credentials.
const (
	OrphanInstanceProfile  Code = "orphan/instance-profile"
	OrphanRole             Code = "orphan/role"
	OrphanSecurityGroup    Code = "orphan/security-group"
	OrphanLaunchTemplate   Code = "orphan/launch-template"
	OrphanVolume           Code = "orphan/volume"
	OrphanSnapshot         Code = "orphan/snapshot"
	OrphanLoadBalancer     Code = "orphan/load-balancer"
	OrphanTargetGroup      Code = "orphan/target-group"
	OrphanElasticIP        Code = "orphan/elastic-ip"
	OrphanNATGateway       Code = "orphan/nat-gateway"
	OrphanNetworkInterface Code = "orphan/network-interface"
	OrphanVPC              Code = "orphan/vpc"
	OrphanHostedZone       Code = "orphan/hosted-zone"
	OrphanBucket           Code = "orphan/bucket"
	OrphanUser             Code = "orphan/user"
	OrphanOIDCProvider     Code = "orphan/oidc-provider"

	GroupOpenControlPort Code = "group/open-control-port"
	GroupOpenAdminPort   Code = "group/open-admin-port"
	GroupBootstrapSSH    Code = "group/bootstrap-ssh"
	GroupStaleRule       Code = "group/stale-rule"
	GroupDoubleTagged    Code = "group/double-tagged"
	GroupDefaultOnNode   Code = "group/default-on-node"
	GroupNearRuleLimit   Code = "group/near-rule-limit"

	LaunchEmptyGroupID        Code = "launch/empty-group-id"
	LaunchGroupNotFound       Code = "launch/group-not-found"
	LaunchGroupWrongVPC       Code = "launch/group-wrong-vpc"
	LaunchGroupNameWithSubnet Code = "launch/group-name-with-subnet"
	LaunchProfileNotFound     Code = "launch/profile-not-found"
	LaunchMissingPermission   Code = "launch/missing-permission"
	LaunchExplicitDeny        Code = "launch/explicit-deny"
	LaunchTypeNotInZone       Code = "launch/type-not-in-zone"
	LaunchVolumeTypeNotInZone Code = "launch/volume-type-not-in-zone"
	LaunchCapacity            Code = "launch/capacity"
	LaunchSubnetFull          Code = "launch/subnet-full"
	LaunchQuota               Code = "launch/quota"
	LaunchThrottled           Code = "launch/throttled"
	LaunchKMS                 Code = "launch/kms"
	LaunchUnknown             Code = "launch/unknown"

	CredentialsMissingSecret     Code = "credentials/missing-secret"
	CredentialsWrongNamespace    Code = "credentials/wrong-namespace"
	CredentialsUnlistedRequest   Code = "credentials/unlisted-request"
	CredentialsRoleNotFound      Code = "credentials/role-not-found"
	CredentialsWrongTrust        Code = "credentials/wrong-trust"
	CredentialsMissingPermission Code = "credentials/missing-permission"

	BootstrapStaleCA    Code = "bootstrap/stale-ca"
	BootstrapExpiredCA  Code = "bootstrap/expired-ca"
	BootstrapExpiringCA Code = "bootstrap/expiring-ca"

	AccountNearQuota           Code = "account/near-quota"
	AccountProfileBurst        Code = "account/profile-burst"
	AccountExpiredCluster      Code = "account/expired-cluster"
	AccountHeldByStrayInstance Code = "account/held-by-stray-instance"
	AccountChangeCapReached    Code = "account/change-cap-reached"
	AccountBlind               Code = "account/blind"
)

var usualSeverity = map[Code]Severity{
	OrphanInstanceProfile:  Medium,
	OrphanRole:             Medium,
	OrphanSecurityGroup:    Medium,
	OrphanLaunchTemplate:   Low,
	OrphanVolume:           Medium,
	OrphanSnapshot:         Low,
	OrphanLoadBalancer:     Medium,
	OrphanTargetGroup:      Low,
	OrphanElasticIP:        Medium,
	OrphanNATGateway:       Medium,
	OrphanNetworkInterface: Low,
	OrphanVPC:              Low,
	OrphanHostedZone:       Low,
	OrphanBucket:           Low,
	OrphanUser:             High,
	OrphanOIDCProvider:     Low,

	GroupOpenControlPort: Critical,
	GroupOpenAdminPort:   High,
	GroupBootstrapSSH:    High,
	GroupStaleRule:       Low,
	GroupDoubleTagged:    Medium,
	GroupDefaultOnNode:   Medium,
	GroupNearRuleLimit:   Medium,

	LaunchEmptyGroupID:        High,
	LaunchGroupNotFound:       High,
	LaunchGroupWrongVPC:       High,
	LaunchGroupNameWithSubnet: High,
	LaunchProfileNotFound:     High,
	LaunchMissingPermission:   High,
	LaunchExplicitDeny:        High,
	LaunchTypeNotInZone:       High,
	LaunchVolumeTypeNotInZone: High,
	LaunchCapacity:            Medium,
	LaunchSubnetFull:          High,
	LaunchQuota:               High,
	LaunchThrottled:           Low,
	LaunchKMS:                 High,
	LaunchUnknown:             Medium,

	CredentialsMissingSecret:     High,
	CredentialsWrongNamespace:    High,
	CredentialsUnlistedRequest:   High,
	CredentialsRoleNotFound:      High,
	CredentialsWrongTrust:        High,
	CredentialsMissingPermission: High,

	BootstrapStaleCA:    High,
	BootstrapExpiredCA:  Critical,
	BootstrapExpiringCA: Medium,

	AccountNearQuota:           High,
	AccountProfileBurst:        Medium,
	AccountExpiredCluster:      Medium,
	AccountHeldByStrayInstance: Low,
	AccountChangeCapReached:    High,
	AccountBlind:               High,
}

// Codes lists every code, sorted.
func Codes() []Code { return slices.Sorted(maps.Keys(usualSeverity)) }

// Severity is the code's usual severity.
func (c Code) Severity() Severity { return usualSeverity[c] }

// Family is the part before the slash.
func (c Code) Family() string {
	family, _, _ := strings.Cut(string(c), "/")
	return family
}
