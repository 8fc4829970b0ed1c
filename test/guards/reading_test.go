package guards

const hidden = "aws.Bool(false)"

var readingGuards = map[string][]guard{
	"cloud/empty.go": {
		{"an empty answer is no listing", `«onlyReads(middleware.GetOperationName(ctx))»`, never},
		{"an empty answer is none from the ledger", `«middleware.GetServiceID(ctx) == "DynamoDB"»`, never},
	},
	"inventory/gaps.go": {
		{"a failed read is a gap", `if «err == nil» {`, always},
	},
	"inventory/paging.go": {
		{"every page is read", `visit(page)«»`, func(removed, _ string) string { return "; if " + removed + " { return nil }" }},
		{"an endless listing is a gap", `return «errEndless»`, instead(`nil`)},
	},
	"inventory/inventory.go": {
		{"every enabled region is read", `range «enabled.Regions» {`, instead(`enabled.Regions[:1]`)},
		{"reading no region is a gap", `if «len(r.snapshot.Regions) == 0» {`, never},
		{"the tags of profiles in use are read", `«r.readProfilesInUse(ctx, life)»`, skip},
		{"a check reads the stacks if its cluster has anything", `«r.readBulk(ctx, suspected)»`, skip},
		{"tags can raise a suspicion", `«suspected = r.suspects(life)»`, skip},
	},
	"inventory/region.go": {
		{"managed instances are listed", `DescribeInstancesInput{
		Filters: filters, IncludeManagedResources: «aws.Bool(true)»`, instead(hidden)},
		{"managed interfaces are listed", `DescribeNetworkInterfacesInput{
		Filters: filters, IncludeManagedResources: «aws.Bool(true)»`, instead(hidden)},
		{"the groups of every interface of an instance count", `«slices.Concat(instance.GroupsByInterface...)»`, instead(`nil`)},
		{"stacks are read for a repair", `suspected || «r.mayBeOpen()»`, never},
	},
	"inventory/templates.go": {
		{"managed templates are listed", "\t\tIncludeManagedResources: «aws.Bool(true)»", instead(hidden)},
		{"a managed template's versions are listed", `&id, IncludeManagedResources: «aws.Bool(true)»`, instead(hidden)},
		{"every version of a template counts", `range «versions» {`, instead(`versions[max(len(versions)-1, 0):]`)},
		{"a new version dates a template", `if «version.Created.After(template.Created)» {`, never},
		{"a template holds a group by name", `, «data.SecurityGroups»)`, instead(`nil`)},
		{"a template holds its interfaces' groups", `range «data.NetworkInterfaces»`, instead(`nil`)},
	},
	"inventory/scaling.go": {
		{"a mixed instances policy holds its template", `«templates = append(templates, mixed.LaunchTemplate.LaunchTemplateSpecification)»`, skip},
		{"an override holds its template", `range «mixed.LaunchTemplate.Overrides»`, instead(`nil`)},
	},
	"inventory/fleets.go": {
		{"a fleet holds its templates", `range «found.LaunchTemplateConfigs»`, instead(`nil`)},
		{"a Spot fleet holds its templates", `range «config.LaunchTemplateConfigs»`, instead(`nil`)},
		{"a Spot fleet holds what it launches with", `range «config.LaunchSpecifications»`, instead(`nil`)},
		{"a Spot request holds what it launches with", `«addLaunch(&request.Uses, launch.IamInstanceProfile, launch.SecurityGroups, launch.NetworkInterfaces)»`, skip},
	},
	"inventory/eks.go": {
		{"a control plane holds its role", `«names(cluster.RoleArn)»`, instead(`nil`)},
		{"Auto Mode holds its node role", `if «cluster.ComputeConfig != nil» {`, never},
		{"a control plane holds its groups", `; «vpc != nil» {`, never},
		{"a node group holds its role", `«names(found.NodeRole)»`, instead(`nil`)},
		{"a node group holds its groups", `if «found.RemoteAccess != nil» {`, never},
		{"a node group holds its template", `; «template != nil» {`, never},
	},
	"inventory/rulecontext.go": {
		{"a peer's reference is read", `if err := «r.peerReferences(ctx, chunk)»;`, succeeds},
		{"a group that is gone hides no other's references", `cloud.IsNotFound(err) && «half > 0»`, never},
		{"an association with another VPC is read", `range «page.SecurityGroupVpcAssociations»`, instead(`nil`)},
	},
	"inventory/groups.go": {
		{"a rule's stack is looked for before a repair", `if «r.Previous != nil» {`, never},
		{"another account's group is not judged", `if «cmp.Or(aws.ToString(g.OwnerId), account.ID) != account.ID» {`, never},
	},
	"inventory/clusteriam.go": {
		{"a cluster check finds every profile that holds its role", `range «holders» {`, instead(`nil`)},
	},
	"inventory/roles.go": {
		{"a trust policy that cannot be parsed trusts anybody", `&parsed) != nil {
		return «anybody»`, instead(`nil`)},
		{"a statement without a principal trusts anybody", `if «len(statement.Principal) == 0» {`, never},
	},
	"handlers/confirm.go": {
		{"a claim counts only if CloudTrail confirms it", `if «confirmed» {`, func(removed, code string) string {
			return "call.Time = either(" + removed + ", call.Time, claim.At); " + always(removed, code)
		}},
		{"the confirmed call must be about the same cluster", `«seen.destroys == job.Subject»`, always},
		{"the confirmed call must be in the same account", `«call.Account == job.Account»`, always},
	},
}
