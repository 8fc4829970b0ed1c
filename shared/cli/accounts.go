package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/org"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// AWS Organizations gives this role to every account that it creates.
const defaultRole = "OrganizationAccountAccessRole"

// accountFlags adds what engines reads: --accounts and --role-name.
func (a *app) accountFlags(cmd *cobra.Command) {
	listFlag(cmd, &a.flags.accounts, "accounts", "work on this `LIST` of account ids and organizational unit ids, or on all", parseSelector)
	cmd.Flags().StringVar(&a.flags.roleName, "role-name", "", "reach other accounts through the role `NAME` (default "+defaultRole+")")
}

func parseSelector(text string) (string, error) {
	if strings.EqualFold(text, org.All) {
		return org.All, nil
	}
	return settings.ParseAccount(text)
}

// engines gives an engine for each account of --accounts, or else for the account of the credentials.
func (a *app) engines(ctx context.Context) ([]*engine.Engine, error) {
	if len(a.flags.accounts) == 0 && a.flags.roleName != "" {
		return nil, usagef("--role-name is for other accounts; name them with --accounts, or pass --accounts all")
	}
	home, err := a.engine(ctx)
	if err != nil {
		return nil, err
	}
	if len(a.flags.accounts) == 0 {
		return []*engine.Engine{home}, a.mentionMembers(ctx, home)
	}
	accounts, err := a.selectAccounts(ctx, a.flags.accounts)
	if err != nil {
		return nil, err
	}
	access := &org.Access{
		Home: home.Reader, ReadRole: strings.TrimPrefix(cmp.Or(a.flags.roleName, defaultRole), "/"),
		Ledger: home.Ledger, Clock: home.Clock, Actor: home.Actor,
	}
	engines := make([]*engine.Engine, len(accounts))
	for i, account := range accounts {
		engines[i] = access.Engine(account)
		engines[i].Progress = func(message string) { a.progress(account.ID + ": " + message) }
	}
	return engines, nil
}

// mentionMembers keeps one account's answer from being taken for a whole organization's.
func (a *app) mentionMembers(ctx context.Context, home *engine.Engine) error {
	member, err := home.Ledger.Members().Get(ctx, home.Reader.ID)
	if member.Version != 0 {
		a.notef("This is for account %s alone; `--accounts all` takes in the deployment's organization.", home.Reader.ID)
	}
	return err
}

// placedEngines is engines for a command that judges, and so must know each account's organizational units.
func (a *app) placedEngines(ctx context.Context) ([]*engine.Engine, error) {
	engines, err := a.engines(ctx)
	if err != nil || len(a.flags.accounts) > 0 {
		return engines, err
	}
	home := engines[0]
	member, err := home.Ledger.Members().Get(ctx, home.Reader.ID)
	if err != nil || member.Version != 0 {
		home.Units = member.Value.Units
		return engines, err
	}
	accounts, err := a.selectAccounts(ctx, []string{home.Reader.ID})
	if cloud.Action(err) != "" {
		return nil, incompletef("the settings differ by organizational unit, and this account's could not be read: %s", cloud.Explain(err))
	} else if err != nil {
		return nil, err
	}
	home.Units = accounts[0].Units
	return engines, nil
}

func (a *app) selectAccounts(ctx context.Context, selectors []string) ([]settings.Account, error) {
	accounts, err := org.Select(ctx, a.account, selectors, a.loadedSettings)
	if _, bad := errors.AsType[*org.SelectorError](err); bad {
		return nil, usagef("%w", err)
	}
	if err == nil && len(accounts) == 0 {
		return nil, usagef("the settings exclude every account of --accounts")
	}
	return accounts, err
}
