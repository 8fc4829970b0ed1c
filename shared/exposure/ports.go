// Package exposure finds the rules that open a port to the world, and what can replace them.
package exposure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// Port is a TCP port that should not face the world.
type Port struct {
	Number  int32
	Service string
	// Control marks the ports of a cluster's own machinery.
	Control bool
}

func (p Port) String() string { return fmt.Sprintf("%s (%d)", p.Service, p.Number) }

const (
	sshPort            = 22
	journalGatewayPort = 19531
	nlbRulePrefix      = "kubernetes.io/rule/nlb/"
)

var watchedPorts = []Port{
	{2379, "etcd", true},
	{2380, "etcd peers", true},
	{4001, "etcd", true},
	{4002, "etcd", true},
	{10250, "kubelet", true},
	{10255, "kubelet read-only", true},
	{10251, "scheduler", true},
	{10259, "scheduler", true},
	{10252, "controller-manager", true},
	{10257, "controller-manager", true},
	{22623, "machine-config server", true},
	{22624, "machine-config server", true},

	{sshPort, "SSH", false},
	{journalGatewayPort, "journal gateway", false},
	{3389, "RDP", false},
	{1433, "SQL Server", false},
	{1521, "Oracle", false},
	{3306, "MySQL", false},
	{5432, "PostgreSQL", false},
	{6379, "Redis", false},
	{9042, "Cassandra", false},
	{9200, "Elasticsearch", false},
	{11211, "memcached", false},
	{27017, "MongoDB", false},
}

// Watched returns the built-in ports and the extra ones.
func Watched(extra []int32) []Port {
	ports := slices.Clone(watchedPorts)
	for _, number := range extra {
		if !slices.ContainsFunc(ports, func(p Port) bool { return p.Number == number }) {
			ports = append(ports, Port{Number: number, Service: "enforced port"})
		}
	}
	return ports
}

// servedPorts may face the world by design.
var servedPorts = []struct {
	from, to int32
	service  string
}{
	{6443, 6443, "the API server (6443)"},
	{443, 443, "HTTPS (443)"},
	{80, 80, "HTTP (80)"},
	{30000, 32767, "node ports (30000-32767)"},
	{sshPort, sshPort, "SSH (22)"},
}

// Reaches reports whether a rule lets TCP in on a port.
func Reaches(rule snapshot.Rule, port int32) bool { return overlaps(rule, port, port) }

func overlaps(rule snapshot.Rule, from, to int32) bool {
	return !rule.Egress && (rule.Protocol == snapshot.AllProtocols ||
		rule.Protocol == snapshot.TCP && rule.FromPort <= to && from <= rule.ToPort)
}

// ByDesign says why narrowing a rule could cut traffic that the cluster means to serve, or is empty.
// A port that the settings enforce is not served by design.
func ByDesign(group *snapshot.Group, rule snapshot.Rule, enforced []int32) string {
	switch {
	case rule.Protocol == snapshot.AllProtocols:
		return "it allows all traffic, including what may be served to the world by design"
	case strings.HasPrefix(group.Name, "k8s-elb-") || group.Tags["elbv2.k8s.aws/cluster"] != "" ||
		strings.HasPrefix(rule.Description, nlbRulePrefix) || strings.HasPrefix(rule.Description, "elbv2.k8s.aws/"):
		return "a controller opened it for a load balancer's listener"
	}
	for _, served := range servedPorts {
		if overlaps(rule, served.from, served.to) && (served.from != served.to || !slices.Contains(enforced, served.from)) {
			return "it also spans " + served.service + ", which may be served to the world by design"
		}
	}
	return ""
}

// IsBootstrapAccess recognises the rules through which the OpenShift installer reaches its bootstrap machine.
func IsBootstrapAccess(group *snapshot.Group, rule snapshot.Rule) bool {
	if rule.Protocol != snapshot.TCP || rule.FromPort != rule.ToPort {
		return false
	}
	if IsBootstrapGroup(group) {
		return rule.FromPort == sshPort || rule.FromPort == journalGatewayPort
	}
	return rule.FromPort == sshPort && strings.EqualFold(rule.Description, "Bootstrap SSH Access")
}

// IsBootstrapGroup recognises the group that older installers make for the bootstrap machine alone.
func IsBootstrapGroup(group *snapshot.Group) bool {
	return strings.HasSuffix(group.Name, "-bootstrap-sg") || strings.HasSuffix(group.Tags["Name"], "-bootstrap-sg")
}

// LoadBalancerOf names the load balancer for which the cloud provider added a rule, or is empty.
func LoadBalancerOf(rule snapshot.Rule) string {
	if !strings.HasPrefix(rule.Description, nlbRulePrefix) {
		return ""
	}
	_, name, _ := strings.Cut(rule.Description, "=")
	return name
}
