package org

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/organizations"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/sorted"
)

// All selects every account of the organization.
const All = "all"

var (
	accountID = regexp.MustCompile(`^[0-9]{12}$`)
	unitID    = regexp.MustCompile(`^(r-[0-9a-z]+|ou-[0-9a-z]+-[0-9a-z]+)$`)
)

// Discover lists the organization's active accounts, in the order of their ids. The credentials must be the
// management account's or a delegated administrator's.
func Discover(ctx context.Context, home *cloud.Account) ([]ledger.Member, error) {
	w := walker{client: cloud.Client(home, "", organizations.NewFromConfig)}
	for roots := organizations.NewListRootsPaginator(w.client, nil); roots.HasMorePages(); {
		page, err := roots.NextPage(ctx)
		for i := 0; err == nil && i < len(page.Roots); i++ {
			w.rootARN = aws.ToString(page.Roots[i].Arn)
			err = w.walk(ctx, []string{aws.ToString(page.Roots[i].Id)})
		}
		if err != nil {
			return nil, fmt.Errorf("listing the organization's accounts: %w", err)
		}
	}
	slices.SortFunc(w.members, func(a, b ledger.Member) int { return strings.Compare(a.ID, b.ID) })
	return w.members, nil
}

type walker struct {
	client *organizations.Client
	// rootARN holds the management account's id.
	rootARN string
	members []ledger.Member
}

// walk collects the accounts in and below units[0].
func (w *walker) walk(ctx context.Context, units []string) error {
	accounts := organizations.NewListAccountsForParentPaginator(w.client, &organizations.ListAccountsForParentInput{ParentId: &units[0]})
	for accounts.HasMorePages() {
		page, err := accounts.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, account := range page.Accounts {
			if id := aws.ToString(account.Id); account.State == "" || account.State == types.AccountStateActive {
				w.members = append(w.members, ledger.Member{
					ID: id, Name: aws.ToString(account.Name), Units: units, Management: strings.Contains(w.rootARN, ":"+id+":"),
				})
			}
		}
	}
	children := organizations.NewListOrganizationalUnitsForParentPaginator(w.client,
		&organizations.ListOrganizationalUnitsForParentInput{ParentId: &units[0]})
	for children.HasMorePages() {
		page, err := children.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, child := range page.OrganizationalUnits {
			if err := w.walk(ctx, append([]string{aws.ToString(child.Id)}, units...)); err != nil {
				return err
			}
		}
	}
	return nil
}

// SelectorError means that a person asked for accounts that cannot be meant.
type SelectorError struct{ message string }

func (e *SelectorError) Error() string { return e.message }

// Select resolves account ids, organizational unit ids and All. Accounts that the settings exclude are left out,
// unless they are asked for by id. Organizations is asked only if a selector or a setting names a unit, or for All.
func Select(ctx context.Context, home *cloud.Account, selectors []string, s *settings.Settings) ([]settings.Account, error) {
	selectors = slices.Clone(selectors)
	for i, selector := range selectors {
		selectors[i] = strings.ToLower(strings.TrimSpace(selector))
		if selectors[i] != All && !accountID.MatchString(selectors[i]) && !unitID.MatchString(selectors[i]) {
			return nil, &SelectorError{fmt.Sprintf("%q is not a 12-digit account id, an organizational unit id or %s", selector, All)}
		}
	}
	selectors = sorted.Set(selectors)

	var accounts []settings.Account
	if !slices.Contains(selectors, All) && !slices.ContainsFunc(slices.AppendSeq(slices.Clone(selectors), maps.Keys(s.Accounts)), unitID.MatchString) {
		for _, id := range selectors {
			accounts = append(accounts, settings.Account{ID: id})
		}
		return accounts, nil
	}
	members, err := Discover(ctx, home)
	if err != nil {
		return nil, err
	}
	for _, member := range members {
		if account := place(member); chosen(account, selectors, s.Deploy.Organization) {
			accounts = append(accounts, account)
		}
	}
	for _, selector := range selectors {
		if selector != All && !slices.ContainsFunc(accounts, func(a settings.Account) bool { return a.In([]string{selector}) }) {
			return nil, &SelectorError{selector + " names no active account of the organization that the settings cover"}
		}
	}
	return accounts, nil
}

func chosen(account settings.Account, selectors []string, organization *settings.Organization) bool {
	if slices.Contains(selectors, account.ID) {
		return true
	}
	covered := organization == nil || selected(account, organization.Include) && !account.In(organization.Exclude)
	return covered && (slices.Contains(selectors, All) || account.In(selectors))
}
