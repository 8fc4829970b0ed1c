package launch

import (
	"cmp"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/safetext"
)

func explainMissingProfile(c *Case, facts Facts) advice {
	profile, name := facts.Profile, cmp.Or(c.Profile, "NAME")
	created := []string{profile.ARN + " was created at " + finding.Moment(profile.Created)}
	switch {
	case facts.Read&NeedProfile == 0:
		return advice{
			summary: "EC2 does not know the instance profile: it is missing, is the name of a role, or was made only seconds before",
			fix:     "see which: " + iamCommand("get-instance-profile", "--instance-profile-name", name),
		}
	case profile.IsRole:
		return advice{
			summary:  "The launch gives the name of a role where that of an instance profile belongs",
			evidence: []string{"IAM has a role named " + name + ", and no such profile"},
			fix:      "name a profile that holds the role, which this lists: " + iamCommand("list-instance-profiles-for-role", "--role-name", name),
		}
	case profile.ARN == "":
		return advice{
			summary:  "The instance profile does not exist",
			evidence: []string{"IAM has neither a profile nor a role named " + name},
			fix: "correct the name, or create it: " + iamCommand("create-instance-profile", "--instance-profile-name", name) +
				", then " + addRoleCommand(name),
		}
	case c.Passing(profile.Created) && profile.Created.After(c.Time):
		return advice{summary: "The instance profile was missing, and has been created since", evidence: created, fix: "none: the next try should work"}
	case c.Passing(profile.Created):
		return advice{summary: "The instance profile was only seconds old, and EC2 had not learnt of it yet", evidence: created, fix: "none: the next try should work"}
	case !profile.HasRole:
		return advice{summary: "The instance profile holds no role", evidence: created, fix: addRoleCommand(name)}
	}
	return advice{
		summary: "The instance profile exists now, yet EC2 refused it", evidence: created,
		fix: "if launches still fail, make sure that they give exactly this name or ARN, path included: " + profile.ARN,
	}
}

func iamCommand(words ...string) string {
	return safetext.Inline("aws iam " + safetext.Command(words...))
}

func addRoleCommand(profile string) string {
	return iamCommand("add-role-to-instance-profile", "--instance-profile-name", profile, "--role-name", "ROLE")
}

func (c *Case) refused() string { return cmp.Or(c.Action, "the launch") + phrase(" on ", c.Target) }

func (c *Case) caller() string { return cmp.Or(principalName(c.Principal), "the caller") }

func explainMissingPermission(c *Case, _ Facts) advice {
	if c.Action == "" {
		return advice{
			summary: "No policy allows this launch, and AWS does not say which action is missing",
			fix: "allow " + c.caller() + " ec2:RunInstances, ec2:CreateTags, and iam:PassRole on the profile's role; or find the action with " +
				"`aws sts decode-authorization-message`, if the error has an encoded message",
		}
	}
	said := advice{
		summary:  "No " + cmp.Or(c.Policy, "policy") + " allows " + c.Action,
		evidence: []string{"denied: " + c.refused()},
		fix:      "allow " + c.refused() + " in a " + cmp.Or(c.Policy, "policy") + " that applies to " + c.caller(),
	}
	if c.Policy == "identity-based policy" {
		said.fix = "allow " + c.refused() + " in a policy of " + c.caller() + ", or in the CredentialsRequest that it is made from"
	}
	return said
}

func explainDeny(c *Case, _ Facts) advice {
	policy := cmp.Or(c.Policy, "policy")
	return advice{
		summary:  "An explicit deny stops " + cmp.Or(c.Action, "the launch") + ", so allowing more will not help",
		evidence: []string{"denied: " + c.refused(), phrase("kind of policy: ", c.Policy)},
		fix: "meet the conditions of the " + policy + " that denies it (often tags, IMDSv2, encryption, instance type or region), " +
			"or have its owner exempt " + c.caller(),
	}
}

func explainKMS(c *Case, _ Facts) advice {
	user := "the role or user that launches"
	if c.ScalingGroup != "" {
		user = "the service-linked role AWSServiceRoleForAutoScaling"
	}
	said := advice{
		summary:  "The instance could not start, most likely because the KMS key of its volume or image could not be used",
		evidence: []string{phrase("instance: ", c.Instance)},
		fix: "enable the key, and let its policy allow " + user + " kms:CreateGrant, kms:Decrypt, kms:DescribeKey, " +
			"kms:GenerateDataKeyWithoutPlaintext and kms:ReEncrypt*",
	}
	if c.KMSKey == "" {
		said.fix += "; unless the machine or its image names a key, it is this one: " + c.awsCommand("ec2", "get-ebs-default-kms-key-id")
	}
	return said
}
