// Package doctor checks that a deployment is able to do its work.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/ledger"
)

// Result is how a check came out.
type Result string

// The results.
const (
	OK      Result = "ok"
	Warning Result = "warning"
	// Unknown means that the check could not read what it needs.
	Unknown Result = "unknown"
	Failed  Result = "failed"
)

// Check is one thing that was looked at.
type Check struct {
	Name   string `json:"name"`
	Region string `json:"region"`
	Result Result `json:"result"`
	Detail string `json:"detail"`
	Fix    string `json:"fix"`
}

// Doctor examines one deployment.
type Doctor struct {
	// Account is the home account, in the home region.
	Account *cloud.Account
	Stack   string
	Outputs map[string]string
	Ledger  *ledger.Ledger
	Clock   engine.Clock
	// Command gives the command line that does something with this deployment.
	Command func(words ...string) string
}

// Examine runs every check at once. A check that fails does not stop the others.
func (d *Doctor) Examine(ctx context.Context) []Check {
	type examination struct {
		name, region string
		run          func(ctx context.Context, region string) (Check, error)
	}
	everywhere := func(name string, run func(context.Context, string) (Check, error)) (all []examination) {
		for _, region := range d.regions() {
			all = append(all, examination{name, region, run})
		}
		return all
	}
	examinations := slices.Concat(
		everywhere("trail", d.trail),
		everywhere("forwarding", d.forwarding),
		[]examination{{"routing", "", d.routing}},
		everywhere("test event", d.probe),
		[]examination{
			{"regions", "", d.coverage}, {"permissions", "", d.permissions}, {"sweeps", "", d.sweeps},
			{"alerts", "", d.alerts}, {"dead letters", "", d.deadLetters},
		},
	)
	checks := make([]Check, len(examinations))
	var running sync.WaitGroup
	for i, e := range examinations {
		running.Go(func() {
			check, err := e.run(ctx, e.region)
			if err != nil {
				problem := cloud.Explain(err)
				check = Check{Result: Unknown, Detail: problem.Cause, Fix: problem.Fix}
			}
			check.Name, check.Region = e.name, e.region
			checks[i] = check
		})
	}
	running.Wait()
	return checks
}

// regions are those that forward their events.
func (d *Doctor) regions() []string {
	return strings.Fields(strings.ReplaceAll(d.Outputs[deployment.OutputForwardingRegions], ",", " "))
}

func okf(format string, args ...any) Check {
	return Check{Result: OK, Detail: fmt.Sprintf(format, args...)}
}
