package snapshot

import (
	"cmp"
	"fmt"
	"net/netip"
)

// Group is a security group.
type Group struct {
	Resource
	VPC         string `json:"vpc"`
	Description string `json:"description"`
	Rules       []Rule `json:"rules,omitempty"`
	// MaxRules, if set, takes the place of the account's quota of rules.
	MaxRules int32 `json:"maxRules,omitempty"`
}

// The protocols that rules are judged by.
const (
	AllProtocols = "-1"
	TCP          = "tcp"
)

// Rule is a security group rule. One of Range, PrefixList and PeerGroup is set.
type Rule struct {
	ID       string `json:"id,omitempty"`
	Group    string `json:"group"`
	Egress   bool   `json:"egress,omitempty"`
	Protocol string `json:"protocol"`
	FromPort int32  `json:"fromPort"`
	ToPort   int32  `json:"toPort"`

	Range      netip.Prefix `json:"range,omitzero"`
	PrefixList string       `json:"prefixList,omitempty"`
	PeerGroup  string       `json:"peerGroup,omitempty"`
	// PeerAccount is set when PeerGroup belongs to another account.
	PeerAccount string `json:"peerAccount,omitempty"`

	Description string `json:"description,omitempty"`
	Tags        Tags   `json:"tags,omitempty"`
	// Stale is set when EC2 says that the peer group or its peering is gone.
	Stale bool `json:"stale,omitempty"`
}

// Peer is the other end of the traffic.
func (r Rule) Peer() string {
	if r.Range.IsValid() {
		return r.Range.String()
	}
	return cmp.Or(r.PrefixList, r.PeerGroup)
}

// Ports is the traffic in short, such as tcp/2379-2380.
func (r Rule) Ports() string {
	switch {
	case r.Protocol == AllProtocols:
		return "all traffic"
	case r.FromPort == -1:
		return r.Protocol
	case r.FromPort == r.ToPort:
		return fmt.Sprintf("%s/%d", r.Protocol, r.FromPort)
	}
	return fmt.Sprintf("%s/%d-%d", r.Protocol, r.FromPort, r.ToPort)
}

// Traffic says what the rule allows. Two rules of one group are duplicates to EC2 when it is equal.
func (r Rule) Traffic() string {
	if r.Egress {
		return r.Ports() + " to " + r.Peer()
	}
	return r.Ports() + " from " + r.Peer()
}
