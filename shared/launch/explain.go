package launch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/safetext"
)

// advice is a cause in a person's words. Empty lines of evidence are dropped.
type advice struct {
	summary, fix string
	evidence     []string
}

// Finding explains the case with whatever is known.
func (c *Case) Finding(facts Facts) finding.Finding {
	said := c.cause.explain(c, facts)
	evidence := slices.Concat([]string{c.quote(), c.launcher(), c.period()}, said.evidence)
	f := finding.New(c.Code(), c.cause.subject(&c.Failure), said.summary, slices.DeleteFunc(evidence, isEmpty)...)
	f.Account, f.Region, f.Count, f.Fix = c.Account, c.Region, c.Count, said.fix
	if !c.cause.regional {
		f.Cluster = cmp.Or(c.Cluster, facts.Cluster)
	}
	if c.Passing(facts.Profile.Created) {
		f.Severity, f.Status = finding.Info, finding.Waiting
	} else if removal := facts.Removal; removal.Undo != "" {
		f.Evidence = append(f.Evidence, "clustersweep removed it at "+finding.Moment(removal.At))
		f.Fix = "put it back with " + safetext.Inline(removal.Undo) + "; a deployment in enforce mode does so by itself"
	}
	return f
}

func isEmpty(text string) bool { return text == "" }

func (c *Case) quote() string {
	if strings.Contains(c.Message, c.ErrorCode) {
		return phrase("AWS said: ", c.Message)
	}
	return "AWS said: " + c.ErrorCode + phrase(": ", c.Message)
}

func (c *Case) launcher() string {
	by := phrase(" by ", c.Controller) + phrase(" for group ", c.ScalingGroup) + phrase(" as ", c.Principal)
	if c.cause.regional {
		return phrase("last launched", by)
	}
	return phrase("launched", by)
}

func (c *Case) period() string {
	first, last := finding.Moment(c.First), finding.Moment(c.Time)
	switch {
	case c.Time.IsZero():
		return ""
	case first == last:
		return "at " + last
	}
	return "from " + first + " to " + last
}

// phrase is empty if its subject is unknown.
func phrase(lead, subject string) string {
	if subject == "" {
		return ""
	}
	return lead + subject
}

func some(items []string) string {
	if len(items) > maxListed {
		return strings.Join(items[:maxListed], ", ") + " and more"
	}
	return strings.Join(items, ", ")
}

// awsCommand is a command for the failure's region.
func (c *Case) awsCommand(words ...string) string {
	if c.Region != "" {
		words = append(words, "--region", c.Region)
	}
	return safetext.Inline(safetext.Command(append([]string{"aws"}, words...)...))
}

func explainUnknown(c *Case, _ Facts) advice {
	return advice{
		summary:  "A launch failed for a reason that clustersweep does not know: " + cmp.Or(c.Message, c.ErrorCode),
		fix:      "look the error up in the EC2 API reference, and correct the machine's specification or launch template",
		evidence: []string{phrase("instance types: ", some(c.choices))},
	}
}

func explainSubnetFull(c *Case, facts Facts) advice {
	said := advice{
		summary: "The subnet has too few free addresses for a new instance",
		fix:     "add a subnet for these nodes, or free addresses by deleting unattached interfaces",
	}
	if c.Subnet != "" {
		said.fix += ", which this lists: " + c.awsCommand("ec2", "describe-network-interfaces",
			"--filters", "Name=subnet-id,Values="+c.Subnet, "Name=status,Values=available")
	}
	if subnet := facts.Subnet; subnet.VPC != "" {
		said.evidence = []string{fmt.Sprintf("free addresses in %s (%s, %s) now: %d", c.Subnet, subnet.CIDR, subnet.Zone, subnet.FreeAddresses)}
	}
	return said
}

func (c *Case) regionalAdvice(summary, fix string) advice {
	said := advice{summary: summary, fix: fix, evidence: []string{
		phrase("clusters: ", some(c.clusters)), phrase("instance types: ", some(c.choices)),
	}}
	if len(c.errorCodes) > 1 {
		said.evidence = append(said.evidence, "errors: "+some(c.errorCodes))
	}
	return said
}

func explainCapacity(c *Case, _ Facts) advice {
	return c.regionalAdvice("EC2 has no capacity for what was asked",
		"allow more instance types and zones, fall back from Spot to On-Demand, or wait: capacity comes and goes")
}

func explainQuota(c *Case, _ Facts) advice {
	return c.regionalAdvice("The account has reached a quota in this region",
		"remove what is no longer needed (`clustersweep scan` shows what dead clusters left), or ask for more; the quotas are in: "+
			c.awsCommand("service-quotas", "list-service-quotas", "--service-code", "ec2"))
}

func explainThrottled(c *Case, _ Facts) advice {
	return c.regionalAdvice("EC2 is throttling the account's launches in this region",
		"controllers retry by themselves; if it lasts, look for one that retries a hopeless launch, or start fewer machines at once")
}
