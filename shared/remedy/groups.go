package remedy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/inventory"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// verifyGroups reads the step's groups, checks them and the rules that it revokes, and returns its targets.
func (r *Remedy) verifyGroups(ctx context.Context, step plan.Step) (targets []snapshot.Group, err error) {
	judged := slices.Concat(step.Targets, step.Neighbours)
	ids := make([]string, len(judged))
	for i, group := range judged {
		ids[i] = group.ID
	}
	groups, err := inventory.Groups(ctx, r.reader, step.Region, ids...)
	if err != nil {
		return nil, err
	}
	now := map[string]snapshot.Group{}
	for _, group := range groups {
		now[group.ID] = group
	}
	for _, target := range step.Targets {
		if group, exists := now[target.ID]; exists {
			targets = append(targets, group)
		}
	}
	if len(targets) == 0 {
		return nil, ErrGone
	}
	for _, group := range judged {
		if _, exists := now[group.ID]; !exists {
			return nil, fmt.Errorf("%w: %s is gone", ErrChanged, group.Describe())
		} else if err := verify(group, now[group.ID].Resource, nil); err != nil {
			return nil, err
		}
	}
	for _, rule := range step.Revoke {
		// A rule keeps its id when it is modified.
		if !slices.ContainsFunc(now[rule.Group].Rules, func(current snapshot.Rule) bool {
			return current.ID == rule.ID && current.Traffic() == rule.Traffic() && current.Description == rule.Description && maps.Equal(current.Tags, rule.Tags)
		}) {
			return nil, fmt.Errorf("%w: rule %s was edited or removed", ErrChanged, rule.ID)
		}
	}
	return targets, nil
}

func (r *Remedy) prepareGroups(ctx context.Context, step plan.Step, _ *snapshot.Snapshot) (plan.Backup, error) {
	targets, err := r.verifyGroups(ctx, step)
	return plan.Backup{Groups: targets}, err
}

// removeGroups revokes a rule only just before the group that it names is deleted,
// so that a refusal finds as little changed as possible.
func (r *Remedy) removeGroups(ctx context.Context, change Change) error {
	step := change.Step
	groups, rules := slices.Clone(step.Targets), slices.Clone(step.Revoke)
	for len(groups) > 0 {
		naming := func(group snapshot.Resource) []snapshot.Rule {
			return slices.DeleteFunc(slices.Clone(rules), func(rule snapshot.Rule) bool { return rule.PeerGroup != group.ID })
		}
		next := slices.MinFunc(groups, func(a, b snapshot.Resource) int { return cmp.Compare(len(naming(a)), len(naming(b))) })
		if err := r.removeGroup(ctx, next, naming(next)); err != nil {
			if len(groups) < len(step.Targets) {
				return errors.Join(err, ErrPartlyDone)
			}
			return err
		}
		groups = slices.DeleteFunc(groups, func(group snapshot.Resource) bool { return group.ID == next.ID })
		rules = slices.DeleteFunc(rules, func(rule snapshot.Rule) bool { return rule.Group == next.ID })
	}
	return nil
}

func (r *Remedy) removeGroup(ctx context.Context, group snapshot.Resource, naming []snapshot.Rule) error {
	err := r.revoke(ctx, group.Region, naming)
	if err == nil {
		err = r.settling(hasCode("DependencyViolation"), func() error {
			_, err := r.ec2(group.Region).DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &group.ID})
			return ignoring(cloud.IsNotFound, err)
		})
	}
	if err == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // The step's time may be what ran out.
	var rollback error
	for _, rule := range naming {
		rollback = errors.Join(rollback, r.authorize(ctx, group.Region, rule))
	}
	return failed(err, rollback)
}

func (r *Remedy) restoreGroups(ctx context.Context, change Change, restored *Restored) (failures error) {
	region := change.Step.Region
	var rules []snapshot.Rule
	for _, rule := range change.Step.Revoke {
		if !slices.ContainsFunc(change.Step.Targets, func(target snapshot.Resource) bool { return target.ID == rule.Group }) {
			rules = append(rules, rule)
		}
	}
	for _, old := range change.Backup.Groups {
		if err := r.recreateGroup(ctx, old, restored); err != nil {
			r.missingGroups.Store(old.ID, true)
			failures = errors.Join(failures, err)
			rules = slices.DeleteFunc(rules, func(rule snapshot.Rule) bool { return rule.PeerGroup == old.ID })
			continue
		}
		rules = append(rules, old.Rules...)
		if id, recreated := restored.NewIDs[old.ID]; recreated {
			restored.Notes = append(restored.Notes, fmt.Sprintf(
				"Group %s has a new id, %s: update any manifest or template that names %s.", old.Name, id, old.ID))
		}
	}
	return errors.Join(failures, r.putBack(ctx, region, rules))
}

func (r *Remedy) recreateGroup(ctx context.Context, old snapshot.Group, restored *Restored) error {
	created, err := r.ec2(old.Region).CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{
		GroupName: &old.Name, Description: &old.Description, VpcId: optional(old.VPC), MaxRules: optional(old.MaxRules),
		TagSpecifications: ec2Tags(types.ResourceTypeSecurityGroup, restoredTags(old.Resource)),
	})
	if err == nil {
		restored.NewIDs[old.ID] = aws.ToString(created.GroupId)
	} else if cloud.Code(err) == "InvalidGroup.Duplicate" {
		err = r.settling(func(err error) bool { return errors.Is(err, errUnlisted) }, func() error { return r.adoptGroup(ctx, old, restored) })
	}
	if err != nil {
		return err
	}
	id, recreated := restored.NewIDs[old.ID]
	if r.newGroupIDs.Store(old.ID, cmp.Or(id, old.ID)); !recreated {
		return nil
	}
	return r.settling(cloud.IsNotFound, func() error { return r.revokeMatching(ctx, old.Region, id, unwantedDefaults(old)) })
}

var errUnlisted = errors.New("EC2 says that a group of that name exists, but does not list it")

func (r *Remedy) adoptGroup(ctx context.Context, old snapshot.Group, restored *Restored) error {
	namesakes, err := inventory.GroupsNamed(ctx, r.reader, old.Region, old.Name)
	for _, existing := range namesakes {
		if existing.VPC == old.VPC {
			return restored.adopt(old.Resource, existing.Resource)
		}
	}
	return cmp.Or(err, errUnlisted)
}

// unwantedDefaults are the outbound rules that EC2 gives a new group, and that the old one did not have just so.
func unwantedDefaults(old snapshot.Group) (unwanted []snapshot.Rule) {
	for _, everywhere := range []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 0), netip.PrefixFrom(netip.IPv6Unspecified(), 0)} {
		given := snapshot.Rule{Egress: true, Protocol: snapshot.AllProtocols, Range: everywhere}
		if !slices.ContainsFunc(old.Rules, func(rule snapshot.Rule) bool {
			return rule.Traffic() == given.Traffic() && rule.Description == "" && len(rule.Tags) == 0
		}) {
			unwanted = append(unwanted, given)
		}
	}
	return unwanted
}

// currentGroupID follows a removed group to the one that this undo, or an earlier one, made in its place.
func (r *Remedy) currentGroupID(ctx context.Context, region, id string) (string, error) {
	if known, found := r.newGroupIDs.Load(id); found {
		return fmt.Sprint(known), nil
	}
	// EC2 would accept the old id in a launch template, which then could never launch.
	if _, missing := r.missingGroups.Load(id); missing {
		return "", fmt.Errorf("it names group %s, which is not back yet", id)
	}
	copies, err := inventory.GroupsRestoredFrom(ctx, r.reader, region, id)
	if err != nil {
		return "", err
	}
	current := id
	if len(copies) > 0 {
		current = copies[0].ID
	}
	r.newGroupIDs.Store(id, current)
	return current, nil
}
