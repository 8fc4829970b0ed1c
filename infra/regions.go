package infra

import (
	"fmt"
	"slices"
	"strings"
)

// iamRegion is where IAM's events land, in the partition of the given region.
func iamRegion(region string) string {
	switch {
	case strings.HasPrefix(region, "us-gov-"):
		return "us-gov-west-1"
	case strings.HasPrefix(region, "cn-"):
		return "cn-north-1"
	}
	return "us-east-1"
}

// forwardingRegions adds the home region and IAM's to the chosen ones.
func forwardingRegions(home string, chosen []string) ([]string, error) {
	for _, region := range chosen {
		if iamRegion(region) != iamRegion(home) {
			return nil, fmt.Errorf("deploy.regions: %s cannot forward to the home region %s, which is in another partition", region, home)
		}
	}
	regions := append([]string{home, iamRegion(home)}, chosen...)
	slices.Sort(regions)
	return slices.Compact(regions), nil
}
