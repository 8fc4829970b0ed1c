package cli

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/spf13/cobra"
)

// onlyGroups annotates a command that does nothing but hold others.
const onlyGroups = "onlyGroups"

type commandGroup struct {
	title    string
	commands []*cobra.Command
}

// The help lists commands in the order of use.
var keepOrder = sync.OnceFunc(func() { cobra.EnableCommandSorting = false })

func (a *app) rootCommand() *cobra.Command {
	keepOrder()
	root := &cobra.Command{
		Use:   "clustersweep",
		Short: "Remove what dead Kubernetes and OpenShift clusters left in AWS",
		Long: `clustersweep finds what dead Kubernetes and OpenShift clusters left in an AWS
account. It removes only what it can put back, and explains every decision.`,
		Example: `  clustersweep demo    # watch it work on a simulated account
  clustersweep scan    # see what is left in yours; changes nothing
  clustersweep clean   # see the plan, confirm, remove`,
		Version: a.Version, SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: a.start,
	}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetFlagErrorFunc(suggestFlag)
	root.SetUsageFunc(a.writeUsage)
	groups := a.commands()
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	describeCompletion(root, groups[len(groups)-1].title)
	refuseUnknownSubcommands(root)
	root.SetHelpCommand(helpCommand())
	return root
}

// start makes cobra's last checks early, so that every error before it is one of usage.
func (a *app) start(cmd *cobra.Command, _ []string) error {
	if err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
		return err
	}
	// An empty value is usually an unset variable, and must not lead to the default account or ledger instead.
	for _, name := range []string{"config", "profile", "state", "stack", "role-name", "from", "save"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return fmt.Errorf("--%s needs a value, and it is empty", name)
		}
	}
	a.flags.given, a.started = cmd.Flags().Changed, true
	return nil
}

// refuseUnknownSubcommands mends cobra's habit of answering a mistyped subcommand with help and exit 0.
func refuseUnknownSubcommands(cmd *cobra.Command) {
	for _, child := range cmd.Commands() {
		refuseUnknownSubcommands(child)
	}
	if cmd.Runnable() {
		return
	}
	cmd.Annotations = map[string]string{onlyGroups: "true"}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return unknownCommand(cmd, args[0])
	}
}

// oneArgument is cobra.ExactArgs(1), with a message that says what is wanted.
func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || strings.TrimSpace(args[0]) == "" {
			return fmt.Errorf("%s takes one argument, %s", cmd.Name(), what)
		}
		return nil
	}
}

// noArguments is cobra.NoArgs, which would call a stray word an unknown command.
func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no argument, but was given %q", cmd.Name(), args[0])
	}
	return nil
}
