package permissions

import (
	"slices"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/owner"
)

// Changes says where, and for which findings, changes are allowed.
type Changes struct {
	Partition, Account string
	// Codes are those that are enforced. The actions of the others are left out.
	Codes []finding.Code
	// OwnRoles are the ARNs of the deployment's roles.
	OwnRoles []string
}

func (c Changes) iam(kind string) string {
	return "arn:" + c.Partition + ":iam::" + c.Account + ":" + kind + "/*"
}
func (c Changes) ec2(kind string) string {
	return "arn:" + c.Partition + ":ec2:*:" + c.Account + ":" + kind + "/*"
}

func (c Changes) enforces(codes ...finding.Code) bool {
	return slices.ContainsFunc(codes, func(code finding.Code) bool { return slices.Contains(c.Codes, code) })
}

// Change is what remediate may do to an account in enforce mode.
func Change(c Changes) Policy {
	policy := slices.Concat(c.removals(), c.selfRepair())
	if slices.Contains(policy.Allowed(), "ec2:AuthorizeSecurityGroupIngress") {
		policy = append(policy, c.tagAtCreation())
	}
	return append(policy, c.protections(policy)...)
}

// removals are the calls of shared/remedy that clean.
func (c Changes) removals() Policy {
	var policy Policy
	if c.enforces(finding.OrphanInstanceProfile) {
		policy = append(policy, allow("RemoveProfiles", "Remove a dead cluster's instance profiles, whatever their names.",
			actions("iam", "RemoveRoleFromInstanceProfile DeleteInstanceProfile"), c.iam("instance-profile")))
	}
	if c.enforces(finding.OrphanRole) {
		policy = append(policy, allow("RemoveRoles", "Remove a dead cluster's roles, whatever their names.",
			actions("iam", "DetachRolePolicy DeleteRolePolicy DeleteRole"), c.iam("role")))
	}
	if c.enforces(finding.OrphanLaunchTemplate) {
		policy = append(policy, allow("RemoveTemplates", "Remove a dead cluster's launch templates, in any region.",
			actions("ec2", "DeleteLaunchTemplate"), c.ec2("launch-template")))
	}
	if c.enforces(finding.OrphanSecurityGroup) {
		policy = append(policy, allow("RemoveGroups", "Remove a dead cluster's groups and the rules that name them, in any region.",
			actions("ec2", "RevokeSecurityGroupIngress RevokeSecurityGroupEgress DeleteSecurityGroup"), c.ec2("security-group")))
	}
	if c.enforces(finding.GroupOpenControlPort, finding.GroupOpenAdminPort, finding.GroupBootstrapSSH) {
		policy = append(policy, allow("RepairRules", "Replace a rule that is open to the world, in any region.",
			actions("ec2", "AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress"), c.ec2("security-group"), c.ec2("security-group-rule")))
	}
	return policy
}

// selfRepair puts back profiles and groups, and nothing else. What it creates must carry the restored tag.
func (c Changes) selfRepair() Policy {
	const requested, present = "aws:RequestTag/" + owner.RestoredTag, "aws:ResourceTag/" + owner.RestoredTag
	var policy Policy
	if c.enforces(finding.OrphanInstanceProfile) {
		policy = append(policy,
			allow("RestoreProfiles", "Recreate a profile under its old name, marked as restored.",
				actions("iam", "CreateInstanceProfile TagInstanceProfile"), c.iam("instance-profile")).when("Null", requested, "false"),
			allow("RefillProfiles", "Put the role back, into a restored profile only.",
				actions("iam", "AddRoleToInstanceProfile"), c.iam("instance-profile")).when("Null", present, "false"),
			allow("PassRolesToEC2", "That takes PassRole on whichever role the profile held; it is for EC2 only.",
				actions("iam", "PassRole"), c.iam("role")).when("StringEquals", "iam:PassedToService", "ec2.amazonaws.com", "ec2.amazonaws.com.cn"),
		)
	}
	if c.enforces(finding.OrphanSecurityGroup) {
		policy = append(policy,
			allow("RestoreGroups", "Recreate a group, marked as restored; its id is new.",
				actions("ec2", "CreateSecurityGroup"), c.ec2("security-group")).when("Null", requested, "false"),
			allow("RestoreGroupsInVPCs", "Do so in its old VPC, which may be shared from another account.",
				actions("ec2", "CreateSecurityGroup"), "arn:"+c.Partition+":ec2:*:*:vpc/*"),
			allow("RestoreRules", "Give it its rules, and other groups theirs that named it.",
				actions("ec2", "AuthorizeSecurityGroupIngress AuthorizeSecurityGroupEgress"), c.ec2("security-group"), c.ec2("security-group-rule")),
		)
	}
	return policy
}

func (c Changes) tagAtCreation() Statement {
	return allow("TagAtCreation", "Tag a group or rule while creating it, and at no other time.",
		actions("ec2", "CreateTags"), c.ec2("security-group"), c.ec2("security-group-rule")).
		when("StringEquals", "ec2:CreateAction", "CreateSecurityGroup", "AuthorizeSecurityGroupIngress", "AuthorizeSecurityGroupEgress")
}

// protections make IAM itself refuse what the engine should never ask for.
func (c Changes) protections(granted Policy) Policy {
	// A restored profile may hold a role that is kept, and a restored group may lie in a VPC that is.
	touching := slices.DeleteFunc(granted.Allowed(), func(action string) bool {
		return action == "iam:PassRole" || action == "ec2:CreateSecurityGroup"
	})
	policy := Policy{deny("Keep", "Nothing tagged `"+owner.KeepTag+"` can be changed, and the tag cannot be taken off.", touching, "*").
		when("Null", "aws:ResourceTag/"+owner.KeepTag, "false")}
	if len(c.OwnRoles) > 0 {
		policy = append(policy, deny("OwnStack", "The deployment's own roles can be neither changed nor passed.",
			actions("iam", "DeleteRole DeleteRolePolicy DetachRolePolicy PassRole"), c.OwnRoles...))
	}
	return policy
}

// DenyInUnits takes back what the policy allows, in accounts under the units. It spares accounts that
// are under one of exceptUnits further down, and exceptAccounts.
func (p Policy) DenyInUnits(units, exceptUnits, exceptAccounts []string) Statement {
	var within, spared []string
	for _, unit := range units {
		within = append(within, "*/"+unit+"/*")
		for _, below := range exceptUnits {
			spared = append(spared, "*/"+unit+"/*"+below+"/*")
		}
	}
	statement := deny("ReportingUnits", "A unit that reports may lie inside one that enforces.", p.Allowed(), "*").
		when("ForAnyValue:StringLike", "aws:PrincipalOrgPaths", within...)
	if len(spared) > 0 {
		statement = statement.when("ForAllValues:StringNotLike", "aws:PrincipalOrgPaths", spared...)
	}
	if len(exceptAccounts) > 0 {
		statement = statement.when("StringNotEquals", "aws:PrincipalAccount", exceptAccounts...)
	}
	return statement
}
