package simulation

import (
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// A change can trail its reservation by the stalls in between, and by the seconds that steps wait for AWS to settle.
const capWindow = time.Hour - mostStalls*stallTime - 30*time.Second

// audit judges every attempt to change the account, whether or not AWS would let it succeed.
type audit struct {
	// changed gives the last change of each resource, by id.
	changed    map[string]time.Time
	lastChange time.Time
	// journalled holds the id of every resource in a journal entry.
	journalled map[string]bool
	// losses are the lines of the account's dump that undo must bring back.
	losses []loss
	// repaired are the groups that were given rules which undo must take away.
	repaired []loss
	// disturbed gives, by cluster, when somebody else last changed its parts.
	disturbed map[string]time.Time

	undoing bool
	// bystanders were there before the undo and are in no journal entry.
	bystanders map[string]bool
}

func newAudit() audit {
	return audit{changed: map[string]time.Time{}, disturbed: map[string]time.Time{}, journalled: map[string]bool{}, bystanders: map[string]bool{}}
}

func (p *process) auditLedger(item ledger.Item) {
	var entry ledger.Entry
	if !strings.HasPrefix(item.Partition, "journal#") {
		return
	}
	if p.must(json.Unmarshal(item.Value, &entry)); entry.State != ledger.Started {
		return
	}
	// On a real clock, an entry is later than the one whose change it has seen.
	p.account.Advance(time.Microsecond)
	p.tell("%s journals: %s", p, entry.Step.Describe())
	// Steps run side by side, so only one that waits for a stalled step is sure to begin after the stall.
	informed := p.informed
	for _, id := range entry.Step.After {
		if p.stalled[id].After(informed) {
			informed = p.stalled[id]
		}
	}
	for _, r := range slices.Concat(entry.Step.Targets, entry.Step.Neighbours) {
		p.journalled[r.ID], p.audit.journalled[r.ID] = informed, true
	}
	for _, rule := range entry.Step.Revoke {
		p.journalled[rule.ID] = informed
	}
}

func (p *process) subject(c *sandbox.Call) *sandbox.Resource {
	switch field, value := subjectOf(c); field {
	case "InstanceProfileName":
		return p.account.Find(snapshot.KindProfile, value)
	case "RoleName":
		return p.account.Find(snapshot.KindRole, value)
	case "LaunchTemplateName":
		return p.account.Find(snapshot.KindTemplate, value)
	default:
		return p.account.ByID(value)
	}
}

func (p *process) auditWrite(c *sandbox.Call) {
	r, creates := p.subject(c), slices.Contains([]string{"CreateRole", "CreateInstanceProfile", "CreateLaunchTemplate", "CreateSecurityGroup"}, c.Operation)
	var objection string
	switch {
	case p.name != "undo" && creates:
		p.fail("%s: %s outside an undo", p, c.Operation)
	case r == nil || creates:
	case p.name == "undo":
		if p.audit.bystanders[r.ID] {
			objection = "no cleanup was about it"
		}
	case p.journalled[r.ID].IsZero():
		objection = "no journal entry came before it"
	case p.truth.undone && !p.audit.bystanders[r.ID]:
		objection = "a person had it restored"
	default:
		objection = p.objectionTo(c, r)
		p.countChange(r)
	}
	if objection != "" {
		p.fail("%s: %s on %s: %s", p, c.Operation, label(r), objection)
	}
}

func (p *process) objectionTo(c *sandbox.Call, r *sandbox.Resource) string {
	switch in := c.Input.(type) {
	case *ec2.RevokeSecurityGroupIngressInput:
		return p.objectionToRevoking(r, in.SecurityGroupRuleIds)
	case *ec2.RevokeSecurityGroupEgressInput:
		return p.objectionToRevoking(r, in.SecurityGroupRuleIds)
	case *ec2.AuthorizeSecurityGroupIngressInput:
		return p.objectionToAdding(r, in.IpPermissions)
	case *ec2.AuthorizeSecurityGroupEgressInput:
		return p.objectionToAdding(r, in.IpPermissions)
	}
	if r.Kind == snapshot.KindGroup {
		p.noteLoss(r, r.Rules...)
	} else if p.audit.changed[r.ID].IsZero() {
		p.noteLoss(r)
	}
	return p.objectionToRemoving(r)
}

// seen is the oldest state of the account that the step about a resource can rightly have been based on.
func (p *process) seen(id string) time.Time {
	if p.weather.Stale > 0 {
		return p.journalled[id].Add(-longestLag)
	}
	return p.journalled[id]
}

func (p *process) excused(allowedAt map[string]time.Time, id string) bool {
	return !allowedAt[id].Before(p.seen(id))
}

func (p *process) objectionToRemoving(r *sandbox.Resource) string {
	if p.journalled[r.ID].IsZero() {
		return label(r) + " is in no journal entry"
	}
	if p.excused(p.truth.removableAt, r.ID) {
		return ""
	}
	return p.truth.now().objection(r, nil)
}

func (p *process) objectionToRepairing(group *sandbox.Resource) string {
	if p.excused(p.truth.repairableAt, group.ID) || p.truth.now().repairable(group) {
		return ""
	}
	return "it is protected, or no cluster's"
}

func (p *process) objectionToRevoking(group *sandbox.Resource, ids []string) string {
	if len(ids) == 0 {
		return "rules are not named by id"
	}
	for _, rule := range group.Rules {
		if !slices.Contains(ids, rule.ID) {
			continue
		}
		p.noteLoss(group, rule)
		if objection := p.objectionToRule(group, rule); objection != "" {
			return rule.String() + ": " + objection
		}
	}
	return ""
}

func (p *process) objectionToRule(group *sandbox.Resource, rule sandbox.Rule) string {
	named, owner := p.account.ByID(rule.Peer), p.truth.owners[group.ID]
	switch {
	case p.journalled[rule.ID].IsZero():
		return "the rule is in no journal entry"
	case named != nil:
		return p.objectionToRemoving(named)
	case isOpenKubelet(rule) && countReplacements(group) < len(p.settings.Groups.TrustedRanges):
		return "its replacement is not there yet"
	case rule.Description == bootstrapSSH && owner.phase == installing && len(owner.Remaining(snapshot.KindInstance)) == 0:
		return "the install still needs it"
	case isOpenKubelet(rule), rule.Description == bootstrapSSH:
		return p.objectionToRepairing(group)
	}
	return "nothing is wrong with the rule"
}

// objectionToAdding allows the private replacements of a repair, and the return of a rule whose group did not go after all.
func (p *process) objectionToAdding(group *sandbox.Resource, permissions []types.IpPermission) string {
	for _, permission := range permissions {
		for _, pair := range permission.UserIdGroupPairs {
			if p.journalled[*pair.GroupId].IsZero() {
				return "it names a group that was not being removed"
			}
		}
		for _, rule := range rangeRules(permission) {
			if !isReplacement(rule) {
				return rule.String() + " is no replacement of an open rule"
			}
			if objection := p.objectionToRepairing(group); objection != "" {
				return objection
			}
			p.audit.repaired = append(p.audit.repaired, p.linesOf(group, rule)[1])
		}
	}
	return ""
}

func rangeRules(p types.IpPermission) (rules []sandbox.Rule) {
	for _, r := range p.IpRanges {
		rules = append(rules, sandbox.Rule{Protocol: *p.IpProtocol, From: *p.FromPort, To: *p.ToPort, Peer: *r.CidrIp})
	}
	return rules
}

func countReplacements(group *sandbox.Resource) int {
	return len(slices.DeleteFunc(slices.Clone(group.Rules), func(r sandbox.Rule) bool { return !isReplacement(r) }))
}

func isReplacement(rule sandbox.Rule) bool {
	prefix, err := netip.ParsePrefix(rule.Peer)
	return err == nil && rule.From == kubeletPort && rule.To == kubeletPort && (prefix.Addr().IsPrivate() || rule.Peer == "100.64.0.0/10")
}

func (p *process) countChange(r *sandbox.Resource) {
	now, recent := p.account.Now(), 0
	p.audit.changed[r.ID], p.audit.lastChange = now, now
	for _, at := range p.audit.changed {
		if now.Sub(at) < capWindow {
			recent++
		}
	}
	if recent > p.settings.MaxChanges {
		p.fail("%s: %d resources were changed within an hour, and the cap is %d", p, recent, p.settings.MaxChanges)
	}
}
