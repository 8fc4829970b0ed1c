package infra

import (
	"fmt"

	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/sorted"
)

// forwardingRegions adds the home region and IAM's to the chosen ones.
func forwardingRegions(home string, chosen []string) ([]string, error) {
	for _, region := range chosen {
		if deployment.IAMRegion(region) != deployment.IAMRegion(home) {
			return nil, fmt.Errorf("deploy.regions: %s cannot forward to the home region %s, which is in another partition", region, home)
		}
	}
	regions := append([]string{home, deployment.IAMRegion(home)}, chosen...)
	return sorted.Set(regions), nil
}
