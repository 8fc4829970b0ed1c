package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/events"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Find missing credentials or a stale bootstrap CA",
		Example: `  clustersweep check credentials --requests credreqs --secrets manifests
  clustersweep check bootstrap node-kubeconfig --ca current-ca.pem`,
	}
	cmd.AddCommand(a.checkCredentialsCommand(), a.checkBootstrapCommand())
	return cmd
}

// stdinOnce refuses a second -, which would find standard input empty.
func stdinOnce(paths ...[]string) error {
	all := slices.Concat(paths...)
	if first := slices.Index(all, events.Stdin); first >= 0 && slices.Contains(all[first+1:], events.Stdin) {
		return usagef("only one input can be standard input (-)")
	}
	return nil
}
