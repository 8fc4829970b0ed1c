package launch

import (
	"path"
	"slices"

	"github.com/clustersweep/clustersweep/shared/finding"
)

// cause is one way in which launches fail.
type cause struct {
	code finding.Code
	// It is recognised by an error code, in which * stands for anything, or by a lower-case phrase of the message.
	errorCodes, phrases []string
	// also, if set, lists words of which one must come with the phrase.
	also []string
	// anyCall is set if calls other than launches fail like this too.
	anyCall bool
	// regional is set if it befalls a whole region of an account, whichever cluster launches.
	regional bool
	subject  func(*Failure) finding.Resource
	needs    Need
	explain  func(*Case, Facts) advice
}

// causes are tried in order.
var causes = []*cause{
	{
		code: finding.LaunchEmptyGroupID, phrases: []string{"value () for parameter groupid"},
		subject: subnetOf, needs: NeedSubnet | NeedClusterGroups, explain: explainEmptyGroup,
	},
	{
		code: finding.LaunchGroupNameWithSubnet, phrases: []string{"groupname cannot be used with the parameter subnet"},
		subject: groupOf, needs: NeedSubnet | NeedGroups, explain: explainGroupName,
	},
	{
		code: finding.LaunchGroupWrongVPC, phrases: []string{"belong to different networks"},
		subject: groupOf, needs: NeedSubnet | NeedGroups | NeedClusterGroups, explain: explainWrongVPC,
	},
	{
		code: finding.LaunchGroupNotFound, errorCodes: []string{"InvalidGroup.NotFound", "InvalidSecurityGroupI[Dd].NotFound"},
		phrases: []string{"the security group '", "the security group id '", "the securitygroup id '", "security group does not exist"}, anyCall: true,
		subject: groupOf, needs: NeedSubnet | NeedGroups | NeedClusterGroups, explain: explainMissingGroup,
	},
	{
		code: finding.LaunchProfileNotFound, phrases: []string{"invalid iam instance profile", "has no associated iam roles"},
		subject: profileOf, needs: NeedProfile, explain: explainMissingProfile,
	},
	&kmsCause,
	{
		code: finding.LaunchExplicitDeny, phrases: []string{"explicit deny"}, anyCall: true,
		subject: refusalOf, explain: explainDeny,
	},
	{
		code: finding.LaunchMissingPermission, errorCodes: []string{"UnauthorizedOperation", "AccessDenied*", "AuthFailure.ServiceLinkedRole*"},
		phrases: []string{"not authorized to "}, anyCall: true,
		subject: refusalOf, explain: explainMissingPermission,
	},
	{
		code: finding.LaunchVolumeTypeNotInZone, errorCodes: []string{"VolumeTypeNotAvailableInZone"},
		phrases: []string{"volume type", "specified zone does not support"}, also: []string{"zone", "not available"}, anyCall: true,
		subject: volumeTypeOf, needs: NeedSubnet | NeedZones, explain: explainVolumeType,
	},
	{
		code: finding.LaunchTypeNotInZone, phrases: []string{"not supported in your requested availability zone", "not supported in the requested availability zone"},
		subject: instanceTypeOf, needs: NeedSubnet | NeedZones | NeedOfferings, explain: explainInstanceType,
	},
	{
		code: finding.LaunchSubnetFull, errorCodes: []string{"InsufficientFreeAddressesInSubnet"},
		phrases: []string{"not enough free addresses"}, anyCall: true,
		subject: subnetOf, needs: NeedSubnet, explain: explainSubnetFull,
	},
	{
		code: finding.LaunchCapacity, errorCodes: []string{"Insufficient*Capacity*", "UnfulfillableCapacity", "ReservationCapacityExceeded", "SpotMaxPriceTooLow"},
		phrases:  []string{"do not have sufficient", "insufficient capacity", "no spot capacity", "unable to fulfill capacity", "not enough capacity", "spot request price"},
		regional: true, subject: regionOf, explain: explainCapacity,
	},
	{
		code: finding.LaunchThrottled, errorCodes: []string{"RequestLimitExceeded", "RequestResourceCountExceeded", "Throttling*", "*Throttled*"},
		phrases: []string{"request limit exceeded", "rate exceeded"}, anyCall: true,
		regional: true, subject: regionOf, explain: explainThrottled,
	},
	{
		code: finding.LaunchQuota, errorCodes: []string{"VcpuLimitExceeded", "InstanceLimitExceeded", "Max*CountExceeded"},
		phrases:  []string{"current vcpu limit", "current instance limit", "max spot instance count", "more running instance"},
		regional: true, subject: regionOf, explain: explainQuota,
	},
	{
		code: finding.LaunchQuota, errorCodes: []string{"*LimitExceeded"}, phrases: []string{"you have exceeded your maximum"}, anyCall: true,
		regional: true, subject: regionOf, explain: explainQuota,
	},
	{
		code: finding.LaunchUnknown, phrases: []string{"requested configuration is currently not supported"}, anyCall: true,
		subject: instanceTypeOf, needs: NeedSubnet | NeedZones | NeedOfferings, explain: explainConfiguration,
	},
}

var (
	kmsCause = cause{
		code: finding.LaunchKMS, errorCodes: []string{"InvalidKMSKey.*", "KMS*"}, phrases: []string{"kms key", "kmskeyid", "client error on launch"},
		anyCall: true, subject: keyOf, explain: explainKMS,
	}
	unknownCause = cause{code: finding.LaunchUnknown, anyCall: true, subject: errorOf, explain: explainUnknown}
)

func (c *cause) isWordedAs(lowerMessage string) bool {
	return containsAny(lowerMessage, c.phrases) && (c.also == nil || containsAny(lowerMessage, c.also))
}

func causeOf(errorCode, lowerMessage string) *cause {
	isCode := func(pattern string) bool {
		matched, err := path.Match(pattern, errorCode)
		return err == nil && matched
	}
	for _, c := range causes {
		if errorCode != "" && slices.ContainsFunc(c.errorCodes, isCode) || c.isWordedAs(lowerMessage) {
			return c
		}
	}
	return &unknownCause
}
