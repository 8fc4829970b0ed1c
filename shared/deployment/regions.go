package deployment

import "strings"

// IAMRegion is where IAM's events land, in the partition of the given region.
func IAMRegion(region string) string {
	switch {
	case strings.HasPrefix(region, "us-gov-"):
		return "us-gov-west-1"
	case strings.HasPrefix(region, "cn-"):
		return "cn-north-1"
	}
	return "us-east-1"
}
