package assess

import (
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/safetext"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// ownCommand is a clustersweep command, as a fix gives it.
func ownCommand(words ...string) string {
	return safetext.Inline(safetext.Command(append([]string{"clustersweep"}, words...)...))
}

func cleanCommand(cluster string, flags ...string) string {
	if cluster != "" {
		flags = append([]string{"--cluster", settings.GlobOf(cluster)}, flags...)
	}
	return ownCommand(append([]string{"clean"}, flags...)...)
}

func awsCommand(region string, words ...string) string {
	if region != "" {
		words = append(words, "--region", region)
	}
	return safetext.Command(append([]string{"aws"}, words...)...)
}

// removers gives the AWS CLI's words, up to the resource's id, for each kind that one call removes.
var removers = map[snapshot.Kind]string{
	snapshot.KindGroup:        "ec2 delete-security-group --group-id",
	snapshot.KindTemplate:     "ec2 delete-launch-template --launch-template-id",
	snapshot.KindVolume:       "ec2 delete-volume --volume-id",
	snapshot.KindSnapshot:     "ec2 delete-snapshot --snapshot-id",
	snapshot.KindElasticIP:    "ec2 release-address --allocation-id",
	snapshot.KindNATGateway:   "ec2 delete-nat-gateway --nat-gateway-id",
	snapshot.KindInterface:    "ec2 delete-network-interface --network-interface-id",
	snapshot.KindVPC:          "ec2 delete-vpc --vpc-id",
	snapshot.KindLoadBalancer: "elbv2 delete-load-balancer --load-balancer-arn",
	snapshot.KindTargetGroup:  "elbv2 delete-target-group --target-group-arn",
	snapshot.KindHostedZone:   "route53 delete-hosted-zone --id",
	snapshot.KindProvider:     "iam delete-open-id-connect-provider --open-id-connect-provider-arn",
}

// removalCommand is the command with which a person removes a resource.
func (j *judge) removalCommand(r *snapshot.Resource) string {
	switch {
	case r.Kind == snapshot.KindRole:
		return j.roleRemoval(j.roles[r.ID])
	case r.Kind == snapshot.KindProfile:
		return j.profileRemoval(r)
	case r.Kind == snapshot.KindUser:
		return j.userRemoval(r)
	case r.Kind == snapshot.KindBucket:
		return awsCommand("", "s3", "rb", "s3://"+r.Name, "--force")
	case r.Kind == snapshot.KindLoadBalancer && !strings.HasPrefix(r.ID, "arn:"):
		return awsCommand(r.Region, "elb", "delete-load-balancer", "--load-balancer-name", r.Name)
	}
	return awsCommand(r.Region, append(strings.Fields(removers[r.Kind]), r.ID)...)
}

func (j *judge) profileRemoval(r *snapshot.Resource) string {
	var commands []string
	for _, profile := range j.snapshot.Profiles {
		if profile.ID == r.ID {
			for _, role := range profile.Roles {
				commands = append(commands, removeRoleCommand(r.Name, role))
			}
		}
	}
	return inSequence(commands, awsCommand("", "iam", "delete-instance-profile", "--instance-profile-name", r.Name))
}

func (j *judge) roleRemoval(role *snapshot.Role) string {
	var commands []string
	for _, profile := range j.snapshot.Profiles {
		if slices.Contains(profile.Roles, role.Name) {
			commands = append(commands, removeRoleCommand(profile.Name, role.Name))
		}
	}
	return inSequence(commands, principalRemoval("role", role.Name, role.Policies)...)
}

func (j *judge) userRemoval(r *snapshot.Resource) string {
	var policies snapshot.PolicyNames
	for _, user := range j.snapshot.Leftovers {
		if user.ID == r.ID {
			policies = user.Policies
		}
	}
	keys := awsCommand("", "iam", "list-access-keys", "--user-name", r.Name, "--query", "AccessKeyMetadata[].AccessKeyId", "--output", "text") +
		" | xargs -rn1 " + awsCommand("", "iam", "delete-access-key", "--user-name", r.Name, "--access-key-id")
	return inSequence([]string{keys}, principalRemoval("user", r.Name, policies)...)
}

// principalRemoval strips a role or user of its policies, as IAM demands, and deletes it.
func principalRemoval(kind, name string, policies snapshot.PolicyNames) (commands []string) {
	flag := "--" + kind + "-name"
	for _, policy := range policies.Inline {
		commands = append(commands, awsCommand("", "iam", "delete-"+kind+"-policy", flag, name, "--policy-name", policy))
	}
	for _, policy := range policies.Attached {
		commands = append(commands, awsCommand("", "iam", "detach-"+kind+"-policy", flag, name, "--policy-arn", policy))
	}
	return append(commands, awsCommand("", "iam", "delete-"+kind, flag, name))
}

func removeRoleCommand(profile, role string) string {
	return awsCommand("", "iam", "remove-role-from-instance-profile", "--instance-profile-name", profile, "--role-name", role)
}

func inSequence(first []string, then ...string) string {
	return strings.Join(append(first, then...), " && ")
}

func revokeCommand(region string, rule snapshot.Rule) string {
	operation := "revoke-security-group-ingress"
	if rule.Egress {
		operation = "revoke-security-group-egress"
	}
	return awsCommand(region, "ec2", operation, "--group-id", rule.Group, "--security-group-rule-ids", rule.ID)
}
