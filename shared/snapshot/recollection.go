package snapshot

// Recollection is what one reading of an account leaves for later work, so that it can ask less.
type Recollection struct {
	// Tagged are the profiles whose tags were read.
	Tagged []Profile `json:"tagged,omitempty"`
	// Providers are the OIDC providers whose details were read.
	Providers []Leftover `json:"providers,omitempty"`
	// ProfileNames and RoleNames give the names that may be each cluster's, by its id in lower case.
	ProfileNames map[string][]string `json:"profileNames,omitempty"`
	RoleNames    map[string][]string `json:"roleNames,omitempty"`
	// GroupOwners gives the clusters of each group that has any, by its id.
	GroupOwners map[string][]string `json:"groupOwners,omitempty"`
}
