package org_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/ledger/memstore"
	"github.com/clustersweep/clustersweep/shared/org"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
)

const (
	home                  = sandbox.AccountID
	ci, nightly, prod     = "200000000000", "300000000000", "400000000000"
	ciUnit, nightlyUnit   = "ou-root-cicicici", "ou-root-nightly0"
	prodUnit, unknownUnit = "ou-root-prodprod", "ou-root-nosuchou"
)

func organization() *sandbox.Account {
	a := sandbox.New()
	a.Member(prod, prodUnit)
	a.Member(nightly, nightlyUnit, ciUnit)
	a.Member(ci, ciUnit)
	a.SetPaging(sandbox.Paging{Size: 1, Empty: true})
	return a
}

func ids(accounts []settings.Account) (ids []string) {
	for _, account := range accounts {
		ids = append(ids, account.ID)
	}
	return ids
}

func TestSelect(t *testing.T) {
	s := settings.Default()
	s.Deploy.Organization = &settings.Organization{Exclude: []string{prodUnit}}
	for selector, want := range map[string][]string{"ALL": {home, ci, nightly}, ciUnit: {ci, nightly}, prod: {prod}} {
		accounts, err := org.Select(t.Context(), organization().Cloud(), []string{selector, selector}, s)
		require.NoError(t, err)
		assert.Equal(t, want, ids(accounts), selector)
	}
	for _, selector := range []string{"12345", unknownUnit, prodUnit} {
		_, err := org.Select(t.Context(), organization().Cloud(), []string{selector}, s)
		assert.ErrorAs(t, err, new(*org.SelectorError), selector)
	}
}

func TestSelectAsksOrganizationsOnlyWhenUnitsMatter(t *testing.T) {
	a, s := organization(), settings.Default()
	_, err := org.Select(t.Context(), a.Cloud(), []string{nightly}, s)
	require.NoError(t, err)
	assert.Empty(t, a.Calls())

	s.Accounts = map[string]settings.Override{ciUnit: {Mode: settings.Report}}
	accounts, err := org.Select(t.Context(), a.Cloud(), []string{nightly}, s)
	require.NoError(t, err)
	assert.Equal(t, []settings.Account{{ID: nightly, Units: []string{nightlyUnit, ciUnit, "r-root"}}}, accounts)
}

func TestRoster(t *testing.T) {
	book, err := ledger.Open(t.Context(), memstore.New())
	require.NoError(t, err)
	roster := org.Roster{Home: home, Ledger: book, Organization: &settings.Organization{Units: []string{ciUnit}, Exclude: []string{nightly}}}
	_, err = roster.Find(t.Context(), home)
	require.ErrorContains(t, err, "not been discovered", "the home account's mode may depend on its units")

	members, err := org.Discover(t.Context(), organization().Cloud())
	require.NoError(t, err)
	require.NoError(t, roster.Replace(t.Context(), append(members, ledger.Member{ID: "500000000000", Units: []string{ciUnit}, Management: true})))
	accounts, err := roster.List(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{home, ci}, ids(accounts))
	for _, id := range []string{nightly, prod, "500000000000", "999999999999", "", "*"} {
		_, err = roster.Find(t.Context(), id)
		require.ErrorIs(t, err, org.ErrNotOurs, id)
	}

	require.NoError(t, roster.Replace(t.Context(), members[:1]))
	_, err = roster.Find(t.Context(), ci)
	require.ErrorIs(t, err, org.ErrNotOurs, "it left the organization")
}
