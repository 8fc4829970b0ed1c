package bootstrapca

import (
	"fmt"
	"slices"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
)

const (
	// ExpiryWarning is how long before its end a CA is reported.
	ExpiryWarning = 30 * 24 * time.Hour
	listedAtMost  = 6
)

// subject is a bundle with the words in which its findings speak of it.
type subject struct {
	Bundle
	resource finding.Resource
	evidence []string
	// renew is the first step of the recovery.
	renew string
}

// judge compares the bundle with the current CA of the same server, if that is known, and checks its dates.
func (s subject) judge(current certificates, now time.Time) (findings []finding.Finding) {
	relied := s.Certificates
	if current = inService(current, now); len(current) > 0 {
		if found := anchors(s.Certificates, current); len(found) > 0 {
			relied = found
		} else {
			findings = append(findings, s.finding(finding.BootstrapStaleCA,
				"New nodes cannot join: the "+s.Signs.title()+" that they are given does not trust the current one.",
				slices.Concat(list("embedded: ", s.Certificates), list("current: ", current))))
		}
	}
	last := lastToExpire(relied)
	date, evidence := last.NotAfter.UTC().Format(time.DateOnly), list("embedded: ", relied)
	switch {
	case now.After(last.NotAfter):
		findings = append(findings, s.finding(finding.BootstrapExpiredCA,
			"New nodes cannot join: the "+s.Signs.title()+" that they are given expired on "+date+".", evidence))
	case last.NotAfter.Sub(now) <= ExpiryWarning:
		findings = append(findings, s.finding(finding.BootstrapExpiringCA,
			"The "+s.Signs.title()+" that new nodes are given expires on "+date+"; after that they cannot join.", evidence))
	}
	return findings
}

func (s subject) finding(code finding.Code, summary string, evidence []string) finding.Finding {
	found := finding.New(code, s.resource, summary, slices.Concat(s.evidence, evidence)...)
	found.Fix = "1. " + s.renew + ". " +
		"2. Put it everywhere that new nodes get it from, masters included. " +
		"3. On each node that failed to join, clear the old certificates (/var/lib/kubelet/pki and /var/lib/kubelet/kubeconfig). " +
		"4. Restart its kubelet, or replace the node. " +
		"5. Approve the pending CSRs (kubectl get csr; kubectl certificate approve NAME)."
	if code != finding.BootstrapStaleCA {
		found.Fix = "If the cluster has no newer CA, renew that first. " + found.Fix
	}
	return found
}

func list(prefix string, bundle certificates) (lines []string) {
	for _, certificate := range bundle[:min(len(bundle), listedAtMost)] {
		lines = append(lines, prefix+describe(certificate))
	}
	if more := len(bundle) - listedAtMost; more > 0 {
		lines = append(lines, fmt.Sprintf("%s%d more", prefix, more))
	}
	return lines
}
