package settings

// Deploy shapes the CDK stacks.
type Deploy struct {
	Stack string `yaml:"stack"`
	// HomeRegion holds the functions; empty means the region of the credentials.
	HomeRegion string `yaml:"home_region"`
	// Regions forward their events to the home region.
	Regions []string `yaml:"regions"`
	// CreateTrail adds a CloudTrail trail, for an account that has none.
	CreateTrail bool `yaml:"create_trail"`
	// AccessDenied adds the function that explains denied calls of cluster operators.
	AccessDenied        bool              `yaml:"access_denied"`
	PermissionsBoundary string            `yaml:"permissions_boundary"`
	RolePath            string            `yaml:"role_path"`
	Tags                map[string]string `yaml:"tags"`
	Organization        *Organization     `yaml:"organization"`
}

// Organization extends a deployment to member accounts.
type Organization struct {
	ID string `yaml:"id"`
	// Units are the root or organizational unit ids that the StackSet targets.
	Units []string `yaml:"units"`
	// Include and Exclude are account or organizational unit ids.
	Include []string `yaml:"include"`
	Exclude []string `yaml:"exclude"`
	// DelegatedAdmin is set when the home account is not the management account.
	DelegatedAdmin bool `yaml:"delegated_admin"`
	// Trail is set when an organization trail covers the members.
	Trail bool `yaml:"trail"`
}
