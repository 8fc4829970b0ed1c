package inventory

import (
	"fmt"
	"strings"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// gap records a failed read; a nil error records nothing.
func (r *reading) gap(region string, source snapshot.Source, resource string, err error) {
	if err == nil {
		return
	}
	problem := cloud.Explain(err)
	gap := finding.Gap{
		Region: region, Source: string(source), Resource: resource,
		Reason: problem.Cause, Fix: strings.ToUpper(problem.Fix[:1]) + problem.Fix[1:] + ".",
	}
	switch {
	case region != "" && cloud.IsDeniedByOrganization(err):
		gap.RegionDenied = true
		gap.Fix = fmt.Sprintf("If the organization closes %[1]s and nothing runs there, confirm that in the settings with "+
			"`accounts: {%[2]q: {ignore_regions: [%[1]s]}}` (an organizational unit's id works too), or pass `--ignore-regions %[1]s`.",
			region, r.account.ID)
	case region != "" && (cloud.IsDenied(err) || cloud.Code(err) == "AuthFailure"):
		gap.Fix += " If nothing runs in " + region + ", `--ignore-regions " + region + "` leaves it unread."
	}
	r.record(gap)
}

func (r *reading) record(gap finding.Gap) {
	gap.Account = r.account.ID
	add(r, &r.snapshot.Gaps, gap)
}

// add appends to a list that several listings share.
func add[T any](r *reading, list *[]T, items ...T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*list = append(*list, items...)
}
