package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/clustersweep/clustersweep/shared/report"
)

// writeUsage is the help below a command's description. Cobra's own does not wrap to the terminal.
func (a *app) writeUsage(cmd *cobra.Command) error {
	t := report.NewText(cmd.OutOrStderr(), a.Stdout.Style)
	t.Heading("Usage:")
	if cmd.HasAvailableSubCommands() {
		t.Linef("  %s COMMAND", cmd.CommandPath())
	}
	if !cmd.HasAvailableSubCommands() || cmd.Annotations[onlyGroups] == "" {
		t.Linef("  %s", cmd.UseLine())
	}
	t.Heading("Examples:")
	t.Verbatim(cmd.Example)
	writeSubcommands(t, cmd)
	t.Heading("Flags:")
	t.Columns(nil, flagRows(cmd))
	if cmd.HasAvailableSubCommands() {
		t.Break()
		t.Linef("For more: %s COMMAND --help", cmd.CommandPath())
	}
	return t.Flush()
}

func writeSubcommands(t *report.Text, cmd *cobra.Command) {
	for _, group := range append([]*cobra.Group{{Title: "Commands:"}}, cmd.Groups()...) {
		var rows [][]string
		for _, child := range cmd.Commands() {
			if child.GroupID == group.ID && child.IsAvailableCommand() {
				rows = append(rows, []string{fmt.Sprintf("  %-*s", child.NamePadding(), child.Name()), child.Short})
			}
		}
		if len(rows) > 0 {
			t.Heading(group.Title)
			t.Columns(nil, rows)
		}
	}
}

func flagRows(cmd *cobra.Command) (rows [][]string) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		name := "      --" + flag.Name
		if flag.Shorthand != "" {
			name = "  -" + flag.Shorthand + ", --" + flag.Name
		}
		value, usage := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		rows = append(rows, []string{name + " " + value, usage})
	})
	return rows
}

// helpCommand replaces cobra's, which answers a mistyped command with the general help and exit 0.
func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "help [COMMAND]",
		Short: "Show the help of a command",
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, err := cmd.Root().Find(args)
			if err != nil {
				return usagef("%w", err)
			}
			if len(rest) > 0 {
				return usagef("%w", unknownCommand(topic, rest[0]))
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	}
}
