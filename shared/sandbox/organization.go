package sandbox

import (
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	orgtypes "github.com/aws/aws-sdk-go-v2/service/organizations/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"
)

const rootID = "r-root"

var organizationLimits = limits{1, 20, 20, "InvalidInputException"}

func (o *organization) account(id string) *Account {
	if i := slices.IndexFunc(o.accounts, func(a *Account) bool { return a.ID == id }); i >= 0 {
		return o.accounts[i]
	}
	return nil
}

func getCallerIdentity(v view, _ *sts.GetCallerIdentityInput) (*sts.GetCallerIdentityOutput, error) {
	return &sts.GetCallerIdentityOutput{Account: new(v.a.ID), Arn: new(v.call.Caller), UserId: new("AIDASANDBOX")}, nil
}

func assumeRole(v view, in *sts.AssumeRoleInput) (*sts.AssumeRoleOutput, error) {
	role, err := arn.Parse(*in.RoleArn)
	target := v.a.org.account(role.AccountID)
	if err != nil || target == nil {
		return nil, Deny(v.call)
	}
	session := "arn:aws:sts::" + target.ID + ":assumed-role/" + path.Base(role.Resource) + "/" + *in.RoleSessionName
	key := "SESSION" + strconv.Itoa(len(v.a.org.callers))
	v.a.org.callers[key] = caller{target, session}
	return &sts.AssumeRoleOutput{
		AssumedRoleUser: &ststypes.AssumedRoleUser{Arn: &session, AssumedRoleId: &key},
		// The SDK checks the expiry against the machine's clock.
		Credentials: &ststypes.Credentials{
			AccessKeyId: &key, SecretAccessKey: new("sandbox"), SessionToken: new("sandbox"), Expiration: new(time.Now().Add(time.Hour)),
		},
	}, nil
}

func listRoots(view, *organizations.ListRootsInput) (*organizations.ListRootsOutput, error) {
	return &organizations.ListRootsOutput{Roots: []orgtypes.Root{{Id: new(rootID), Name: new("Root")}}}, nil
}

// children lists the accounts, or else the organizational units, that are directly under a parent.
func (o *organization) children(parent string, accounts bool) (ids []string) {
	for _, account := range o.accounts {
		line := slices.Concat([]string{account.ID}, account.units, []string{rootID})
		if i := slices.Index(line, parent); i > 0 && (i == 1) == accounts && !slices.Contains(ids, line[i-1]) {
			ids = append(ids, line[i-1])
		}
	}
	return ids
}

func listAccountsForParent(v view, in *organizations.ListAccountsForParentInput) (*organizations.ListAccountsForParentOutput, error) {
	ids, next, err := pageOfTexts(v, v.a.org.children(*in.ParentId, true), in.NextToken, in.MaxResults, organizationLimits)
	return &organizations.ListAccountsForParentOutput{NextToken: next, Accounts: convert(ids, func(id string) orgtypes.Account {
		return orgtypes.Account{Id: &id, Name: new("account-" + id), State: orgtypes.AccountStateActive}
	})}, err
}

func listUnitsForParent(v view, in *organizations.ListOrganizationalUnitsForParentInput) (*organizations.ListOrganizationalUnitsForParentOutput, error) {
	ids, next, err := pageOfTexts(v, v.a.org.children(*in.ParentId, false), in.NextToken, in.MaxResults, organizationLimits)
	units := convert(ids, func(id string) orgtypes.OrganizationalUnit { return orgtypes.OrganizationalUnit{Id: &id, Name: &id} })
	return &organizations.ListOrganizationalUnitsForParentOutput{NextToken: next, OrganizationalUnits: units}, err
}
