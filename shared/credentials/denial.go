package credentials

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/finding"
)

// Denial is a call of a cluster operator that AWS refused.
type Denial struct {
	Account, Region string
	Operator        string
	// Principal is the operator's role or user, without its session.
	Principal finding.Resource
	Action    string
	// Resource is the call's target, if AWS named it.
	Resource string
	// Limit is the policy that refused the call, unless the principal's own merely fail to allow it.
	Limit string
}

// Only these pieces of the error message are used. The rest can hold an encoded copy of the request.
var (
	deniedAction   = regexp.MustCompile(`to perform: ([a-z0-9-]+:\w+)`)
	deniedResource = regexp.MustCompile(`on resource: "?(arn:[\w+=,.@:/*-]*[\w*/])`)
	deniedLimit    = regexp.MustCompile(`(?:explicit deny in an?|because no) ((?:service control|resource control|VPC endpoint|session) policy|permissions boundary)`)
)

// The services whose IAM prefix is not the start of their event source.
var actionPrefixes = map[string]string{"monitoring": "cloudwatch", "tagging": "tag"}

// DenialIn reads an event, and reports whether it is a denied call of a cluster operator.
func DenialIn(event events.Event) (Denial, bool) {
	if !strings.HasPrefix(event.ErrorCode, "AccessDenied") && event.ErrorCode != "UnauthorizedOperation" {
		return Denial{}, false
	}
	service, _, _ := strings.Cut(event.Source, ".")
	denial := Denial{
		Account: event.Account, Region: event.Region,
		Action:   cmp.Or(firstGroup(deniedAction, event.ErrorMessage), cmp.Or(actionPrefixes[service], service)+":"+event.Name),
		Resource: firstGroup(deniedResource, event.ErrorMessage), Limit: firstGroup(deniedLimit, event.ErrorMessage),
	}
	if denial.Limit == "" && strings.Contains(event.ErrorMessage, "explicit deny") {
		denial.Limit = "Deny statement"
	}
	if caller := event.Principal; caller.RoleARN != "" {
		denial.Principal = finding.Resource{Type: "role", ID: caller.RoleARN, Name: path.Base(caller.RoleARN)}
		denial.Operator = operatorOfRole(denial.Principal.Name)
	} else if caller.Type == "IAMUser" {
		denial.Principal = finding.Resource{Type: "user", ID: caller.ARN, Name: path.Base(caller.ARN)}
		denial.Operator = operatorOfUser(denial.Principal.Name)
	}
	return denial, denial.Operator != ""
}

// Key is equal for denials that one fix resolves.
func (d Denial) Key() string {
	return strings.Join([]string{string(finding.CredentialsMissingPermission), d.Account, d.Principal.ID, d.Action}, " ")
}

// Finding names the operator and the action.
func (d Denial) Finding() finding.Finding {
	found := finding.New(finding.CredentialsMissingPermission, d.Principal,
		fmt.Sprintf("The %s operator was denied %s.", d.Operator, d.Action), "it called as "+d.Principal.ID)
	found.Account, found.Region = d.Account, d.Region
	if d.Resource != "" {
		found.Evidence = append(found.Evidence, "on "+d.Resource)
	}
	if d.Limit != "" {
		found.Fix = fmt.Sprintf("A %s refuses the call, and no new statement overrides that. Have %s exempted there.", d.Limit, d.Action)
		return found
	}
	found.Fix = fmt.Sprintf("Check that the %s has what the operator's CredentialsRequest asks for. ", d.Principal.Type) +
		addToPolicy(Statement{Effect: "Allow", Action: []string{d.Action}, Resource: []string{cmp.Or(d.Resource, "*")}})
	return found
}
