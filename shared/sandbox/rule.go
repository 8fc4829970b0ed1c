package sandbox

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// World is every IPv4 address.
const World = "0.0.0.0/0"

const allProtocols = "-1"

// Rule is a security group rule.
type Rule struct {
	ID       string
	Egress   bool
	Protocol string
	From, To int32
	// Peer is a range, or the id of a group or prefix list.
	Peer string
	// PeerAccount is set for a group of another account.
	PeerAccount string
	Description string
	Tags        Tags

	serial int
}

// String says what the rule allows, such as "in tcp/22-22 0.0.0.0/0". To EC2, rules that say the same are duplicates.
func (r Rule) String() string {
	direction := "in"
	if r.Egress {
		direction = "out"
	}
	return fmt.Sprintf("%s %s/%d-%d %s", direction, r.Protocol, r.From, r.To, r.Peer)
}

func (r Rule) duplicates(other Rule) bool {
	return r.Egress == other.Egress && r.Protocol == other.Protocol && r.From == other.From && r.To == other.To && r.Peer == other.Peer
}

func (r Rule) namesGroup() bool { return strings.HasPrefix(r.Peer, "sg-") }
func (r Rule) namesList() bool  { return strings.HasPrefix(r.Peer, "pl-") }

// Ingress builds a rule. traffic is like tcp/22, udp/30000-32767, icmp or all, and peer is a range or the id of a
// group or prefix list. Described and Tags are the options that apply.
func (a *Account) Ingress(group *Resource, traffic, peer string, options ...Option) Rule {
	return a.buildRule(group, Rule{Peer: peer}, traffic, options)
}

// Egress is Ingress for the other direction.
func (a *Account) Egress(group *Resource, traffic, peer string, options ...Option) Rule {
	return a.buildRule(group, Rule{Peer: peer, Egress: true}, traffic, options)
}

func (a *Account) buildRule(group *Resource, rule Rule, traffic string, options []Option) Rule {
	protocol, ports, hasPorts := strings.Cut(traffic, "/")
	rule.Protocol, rule.From, rule.To = canonicalProtocol(protocol), -1, -1
	if hasPorts {
		if !strings.Contains(ports, "-") {
			ports += "-" + ports
		}
		if _, err := fmt.Sscanf(ports, "%d-%d", &rule.From, &rule.To); err != nil {
			panic(fmt.Sprintf("sandbox: traffic %q is not like tcp/22 or udp/30000-32767", traffic))
		}
	}
	var labels Resource
	for _, option := range options {
		option.apply(&labels, a.Now())
	}
	rule.Description, rule.Tags = labels.Description, labels.Tags

	a.org.Lock()
	defer a.org.Unlock()
	v := a.view(group.Region)
	rule = v.identified(rule)
	v.update(group, func(r *Resource) { r.Rules = append(r.Rules, rule) })
	return rule
}

// WithoutRules is an option that revokes the rules which match.
func WithoutRules(match func(Rule) bool) Option {
	return Edit(func(r *Resource) { r.Rules = slices.DeleteFunc(r.Rules, match) })
}

func (v view) identified(rule Rule) Rule {
	rule.serial = v.nextSerial()
	rule.ID = newID("sgr-", rule.serial)
	return rule
}

var protocolNames = map[string]string{"all": allProtocols, "1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6"}

func canonicalProtocol(protocol string) string {
	if name, known := protocolNames[protocol]; known {
		return name
	}
	return strings.ToLower(protocol)
}

// placedRule is a rule with the group that it is in.
type placedRule struct {
	Rule
	group *Resource
}

func (p placedRule) position() int { return p.serial }

func (v view) peerAccount(r Rule) *string {
	if r.PeerAccount != "" {
		return &r.PeerAccount
	}
	return new(v.a.ID)
}

func (v view) securityGroupRule(p placedRule) types.SecurityGroupRule {
	rule := types.SecurityGroupRule{
		SecurityGroupRuleId: &p.ID, GroupId: new(p.group.ID), GroupOwnerId: new(v.a.ID), IsEgress: &p.Egress,
		IpProtocol: &p.Protocol, FromPort: &p.From, ToPort: &p.To, Description: optional(p.Description), Tags: p.Tags.ec2(),
	}
	switch {
	case p.namesGroup():
		rule.ReferencedGroupInfo = &types.ReferencedSecurityGroup{GroupId: &p.Peer, UserId: v.peerAccount(p.Rule)}
	case p.namesList():
		rule.PrefixListId = &p.Peer
	case isIPv6(p.Peer):
		rule.CidrIpv6 = &p.Peer
	default:
		rule.CidrIpv4 = &p.Peer
	}
	return rule
}

// permission is the rule in the older form, which has no id and no tags.
func (v view) permission(r Rule) types.IpPermission {
	permission := types.IpPermission{IpProtocol: &r.Protocol}
	if r.Protocol != allProtocols {
		permission.FromPort, permission.ToPort = &r.From, &r.To
	}
	switch description := optional(r.Description); {
	case r.namesGroup():
		permission.UserIdGroupPairs = []types.UserIdGroupPair{{GroupId: &r.Peer, UserId: v.peerAccount(r), Description: description}}
	case r.namesList():
		permission.PrefixListIds = []types.PrefixListId{{PrefixListId: &r.Peer, Description: description}}
	case isIPv6(r.Peer):
		permission.Ipv6Ranges = []types.Ipv6Range{{CidrIpv6: &r.Peer, Description: description}}
	default:
		permission.IpRanges = []types.IpRange{{CidrIp: &r.Peer, Description: description}}
	}
	return permission
}

func direction(rules []Rule, egress bool) []Rule {
	return where(rules, func(r Rule) bool { return r.Egress == egress })
}
