package settings

// Deploy shapes the CDK stacks.
type Deploy struct {
	// The home stack's name, which begins the names of its resources.
	Stack string `yaml:"stack" is:"stack"`
	// The region that holds the functions; that of the credentials if not set.
	HomeRegion string `yaml:"home_region" is:"region"`
	// Regions that forward their events to the home region.
	Regions []string `yaml:"regions" is:"region"`
	// Add a CloudTrail trail, for an account that has none.
	CreateTrail bool `yaml:"create_trail"`
	// Add the function that explains denied calls of cluster operators.
	AccessDenied bool `yaml:"access_denied"`
	// The name or ARN of a policy that bounds every role of the stacks.
	PermissionsBoundary string `yaml:"permissions_boundary" is:"policy"`
	// The IAM path of those roles.
	RolePath string `yaml:"role_path" is:"path"`
	// Tags for every resource of the stacks.
	Tags map[string]string `yaml:"tags" keys:"tag-key" is:"tag-value"`
	// Extends the deployment to an organization's member accounts.
	Organization *Organization `yaml:"organization"`
}

// Organization extends a deployment to member accounts.
type Organization struct {
	// The organization's id.
	ID string `yaml:"id" is:"organization" required:"true"`
	// The root or organizational unit ids that the StackSet targets.
	Units []string `yaml:"units" is:"unit"`
	// The account or organizational unit ids to cover; all if empty.
	Include []string `yaml:"include" is:"account"`
	// The account or organizational unit ids to leave out.
	Exclude []string `yaml:"exclude" is:"account"`
	// The home account is a delegated administrator, not the management account.
	DelegatedAdmin bool `yaml:"delegated_admin"`
	// An organization trail covers the members.
	Trail bool `yaml:"trail"`
}
