package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

var update = flag.Bool("update", false, "rewrite the generated parts of README.md and docs/commands.md")

func newRoot() *cobra.Command { return newApp(Environment{}).rootCommand() }

// allCommands lists the commands below one, in the order of the help.
func allCommands(parent *cobra.Command) (all []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			all = append(append(all, cmd), allCommands(cmd)...)
		}
	}
	return all
}

func pathOf(cmd *cobra.Command) []string { return strings.Fields(cmd.CommandPath())[1:] }

func TestDocsListEveryCommandAndFlag(t *testing.T) {
	const file, marker = "../../docs/commands.md", "-update -->\n"
	page, err := os.ReadFile(file)
	require.NoError(t, err)
	written, generated, found := strings.Cut(string(page), marker)
	require.True(t, found)
	if *update {
		require.NoError(t, os.WriteFile(file, []byte(written+marker+commandReference()), 0o600))
		return
	}
	assert.Equal(t, commandReference(), generated, "run: go test ./shared/cli -run Docs -update")
}

func commandReference() string {
	var index, entries strings.Builder
	index.WriteString("\n## Reference\n\n| Command | Does |\n|---|---|\n")
	for _, cmd := range allCommands(newRoot()) {
		if cmd.Parent().Name() == "completion" || cmd.Annotations[onlyGroups] != "" && cmd.Name() != "completion" {
			continue
		}
		name := strings.Join(pathOf(cmd), " ")
		fmt.Fprintf(&index, "| [`%s`](#%s) | %s |\n", name, strings.ReplaceAll(name, " ", "-"), cmd.Short)
		description := cmd.Short + "."
		if cmd.Long != "" {
			description = cmd.Long
		}
		fmt.Fprintf(&entries, "\n### %s\n\n`%s`\n\n%s\n\n```sh\n%s\n```\n", name, cmd.UseLine(), description,
			strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n")[1:])
		for i, row := range flagRows(cmd) {
			if i == 0 {
				entries.WriteString("\n| Flag | Effect |\n|---|---|\n")
			}
			fmt.Fprintf(&entries, "| `%s` | %s |\n", strings.TrimSpace(row[0]), strings.ReplaceAll(row[1], "|", `\|`))
		}
	}
	return index.String() + entries.String()
}

// invocations finds the arguments of each call of clustersweep in a shell script.
func invocations(t *testing.T, script string) (all [][]string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	require.NoError(t, err, script)
	config := &expand.Config{
		Env:       expand.FuncEnviron(func(name string) string { return "value-of-" + name }),
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "-", nil },
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && strings.TrimPrefix(call.Args[0].Lit(), "bin/") == "clustersweep" {
			words, err := expand.Fields(config, call.Args[1:]...)
			require.NoError(t, err)
			all = append(all, words)
		}
		return true
	})
	return all
}

// requireAccepted checks a command line's command, flags and arguments, without running it.
func requireAccepted(t *testing.T, args []string) {
	t.Helper()
	cmd, rest, err := newRoot().Find(args)
	require.NoError(t, err, args)
	cmd.InitDefaultHelpFlag()
	require.NoError(t, cmd.ParseFlags(rest), args)
	require.NoError(t, cmd.ValidateArgs(cmd.Flags().Args()), args)
	require.NoError(t, cmd.ValidateRequiredFlags(), args)
	require.NoError(t, cmd.ValidateFlagGroups(), args)
}

func TestEveryHelpHasAnExampleThatParsesAndFits80Columns(t *testing.T) {
	root := newRoot()
	for _, cmd := range append(allCommands(root), root) {
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			examples := invocations(t, cmd.Example)
			require.NotEmpty(t, examples)
			for _, args := range examples {
				requireAccepted(t, args)
			}
			u := newTerminal(t)
			u.env.Stdout.Style.Width = 80
			help := u.run(append(pathOf(cmd), "--help")...)
			require.Equal(t, exitDone, help.code)
			assert.Contains(t, help.stdout, cmd.Example)
			// The shells' help is cobra's own.
			for line := range strings.Lines(help.stdout) {
				assert.True(t, len(line) <= 81 || cmd.Parent().Name() == "completion", line)
			}
		})
	}
}
