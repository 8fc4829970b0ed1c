package remedy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/inventory"
	"github.com/clustersweep/clustersweep/shared/plan"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

var errStillThere = errors.New("EC2 accepted the revocation, but still lists the rule")

func (r *Remedy) prepareRepair(ctx context.Context, step plan.Step, _ *snapshot.Snapshot) (plan.Backup, error) {
	_, err := r.verifyGroups(ctx, step)
	return plan.Backup{}, err
}

// repairRules adds the replacement first, so that trusted traffic is never cut. A failure leaves the replacement
// in place: it admits nothing new, and another worker or an unanswered attempt may have revoked the original.
func (r *Remedy) repairRules(ctx context.Context, change Change) error {
	step := change.Step
	for _, batch := range batches(step.Add) {
		if err := r.authorize(ctx, step.Region, batch...); err != nil {
			return err
		}
	}
	return r.revoke(ctx, step.Region, step.Revoke)
}

func (r *Remedy) restoreRules(ctx context.Context, change Change, _ *Restored) error {
	step := change.Step
	group, err := r.currentGroupID(ctx, step.Region, change.target().ID)
	if err != nil {
		return err
	}
	if err := r.putBack(ctx, step.Region, step.Revoke); err != nil {
		return err
	}
	return r.revokeMatching(ctx, step.Region, group, step.Add)
}

// putBack authorises rules again, in and towards the groups that now stand for the ones they named.
func (r *Remedy) putBack(ctx context.Context, region string, rules []snapshot.Rule) (failures error) {
	for _, old := range rules {
		rule := old
		var groupErr, peerErr error
		rule.Group, groupErr = r.currentGroupID(ctx, region, old.Group)
		if old.PeerGroup != "" && old.PeerAccount == "" {
			rule.PeerGroup, peerErr = r.currentGroupID(ctx, region, old.PeerGroup)
		}
		err := cmp.Or(groupErr, peerErr)
		if err == nil {
			err = r.settling(cloud.IsNotFound, func() error { return r.authorize(ctx, region, rule) })
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("the rule %s of %s could not be put back: %s", old.Traffic(), old.Group, Describe(err)))
		}
	}
	return failures
}

// batches gathers the rules that one call can add: those of the same group, direction and tags.
func batches(rules []snapshot.Rule) (all [][]snapshot.Rule) {
	for _, rule := range rules {
		i := slices.IndexFunc(all, func(batch []snapshot.Rule) bool {
			return batch[0].Group == rule.Group && batch[0].Egress == rule.Egress && maps.Equal(batch[0].Tags, rule.Tags)
		})
		if i < 0 {
			i, all = len(all), append(all, nil)
		}
		all[i] = append(all[i], rule)
	}
	return all
}

// authorize adds those rules of a batch that are missing.
func (r *Remedy) authorize(ctx context.Context, region string, batch ...snapshot.Rule) (err error) {
	first := batch[0]
	permissions, tags := make([]types.IpPermission, len(batch)), ec2Tags(types.ResourceTypeSecurityGroupRule, first.Tags)
	for i, rule := range batch {
		permissions[i] = permission(rule)
	}
	if first.Egress {
		_, err = r.ec2(region).AuthorizeSecurityGroupEgress(ctx,
			&ec2.AuthorizeSecurityGroupEgressInput{GroupId: &first.Group, IpPermissions: permissions, TagSpecifications: tags})
	} else {
		_, err = r.ec2(region).AuthorizeSecurityGroupIngress(ctx,
			&ec2.AuthorizeSecurityGroupIngressInput{GroupId: &first.Group, IpPermissions: permissions, TagSpecifications: tags})
	}
	if cloud.Code(err) != "InvalidPermission.Duplicate" {
		return err
	}
	if len(batch) > 1 { // One rule that is already there fails the whole call.
		for _, rule := range batch {
			if err := r.authorize(ctx, region, rule); err != nil {
				return err
			}
		}
	}
	return nil
}

func permission(rule snapshot.Rule) types.IpPermission {
	p, description := types.IpPermission{IpProtocol: &rule.Protocol}, optional(rule.Description)
	if rule.Protocol != snapshot.AllProtocols {
		p.FromPort, p.ToPort = &rule.FromPort, &rule.ToPort
	}
	switch {
	case rule.PeerGroup != "":
		p.UserIdGroupPairs = []types.UserIdGroupPair{{GroupId: &rule.PeerGroup, UserId: optional(rule.PeerAccount), Description: description}}
	case rule.PrefixList != "":
		p.PrefixListIds = []types.PrefixListId{{PrefixListId: &rule.PrefixList, Description: description}}
	case rule.Range.Addr().Is6():
		p.Ipv6Ranges = []types.Ipv6Range{{CidrIpv6: new(rule.Range.String()), Description: description}}
	default:
		p.IpRanges = []types.IpRange{{CidrIp: new(rule.Range.String()), Description: description}}
	}
	return p
}

// revoke removes rules by id, and reads each group back, since EC2 can answer success without having done it.
func (r *Remedy) revoke(ctx context.Context, region string, rules []snapshot.Rule) error {
	byGroup := map[string][]snapshot.Rule{}
	for _, rule := range rules {
		byGroup[rule.Group] = append(byGroup[rule.Group], rule)
	}
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		left := byGroup[group]
		err := r.settling(func(err error) bool { return errors.Is(err, errStillThere) }, func() error {
			if err := r.revokeByID(ctx, region, group, left); err != nil {
				return err
			}
			now, err := inventory.Rules(ctx, r.reader, region, group)
			if left = slices.DeleteFunc(now, func(rule snapshot.Rule) bool { return !hasRule(left, rule.ID) }); err == nil && len(left) > 0 {
				return errStillThere
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func hasRule(rules []snapshot.Rule, id string) bool {
	return slices.ContainsFunc(rules, func(rule snapshot.Rule) bool { return rule.ID == id })
}

// revokeByID passes over not-found, which fails a whole call; the read-back shows what is left.
func (r *Remedy) revokeByID(ctx context.Context, region, group string, rules []snapshot.Rule) (err error) {
	ids := map[bool][]string{}
	for _, rule := range rules {
		ids[rule.Egress] = append(ids[rule.Egress], rule.ID)
	}
	if ingress := ids[false]; len(ingress) > 0 {
		_, err = r.ec2(region).RevokeSecurityGroupIngress(ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: &group, SecurityGroupRuleIds: ingress})
	}
	if egress := ids[true]; len(egress) > 0 && ignoring(cloud.IsNotFound, err) == nil {
		_, err = r.ec2(region).RevokeSecurityGroupEgress(ctx, &ec2.RevokeSecurityGroupEgressInput{GroupId: &group, SecurityGroupRuleIds: egress})
	}
	return ignoring(cloud.IsNotFound, err)
}

// revokeMatching removes rules that we added. It names them by their content, as a listing may not show them yet.
func (r *Remedy) revokeMatching(ctx context.Context, region, group string, rules []snapshot.Rule) (failures error) {
	for _, rule := range rules {
		rule.Description = ""
		var err error
		if permissions := []types.IpPermission{permission(rule)}; rule.Egress {
			_, err = r.ec2(region).RevokeSecurityGroupEgress(ctx, &ec2.RevokeSecurityGroupEgressInput{GroupId: &group, IpPermissions: permissions})
		} else {
			_, err = r.ec2(region).RevokeSecurityGroupIngress(ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: &group, IpPermissions: permissions})
		}
		failures = errors.Join(failures, ignoring(hasCode("InvalidPermission.NotFound"), err))
	}
	return failures
}
