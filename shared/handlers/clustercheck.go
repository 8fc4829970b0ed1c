package handlers

import (
	"fmt"

	"github.com/clustersweep/clustersweep/shared/work"
)

// A cluster's id is a key in the ledger, so the check of a much longer one would fail for ever, ahead of the account's others.
const longestClusterID = 512

func clusterCheck(account, cluster string, profiles ...string) (work.Job, error) {
	if len(cluster) > longestClusterID {
		return work.Job{}, Undecodable(fmt.Errorf("the cluster's id is longer than the limit of %d bytes", longestClusterID))
	}
	return work.Job{Kind: work.ClusterCheck, Account: account, Subject: cluster, Profiles: profiles}, nil
}
