package cli

import "github.com/spf13/cobra"

// commands lists the commands by the heading under which the help shows them.
func (a *app) commands() []commandGroup {
	return []commandGroup{
		{"Find and clean up:", []*cobra.Command{
			a.scanCommand(),
			a.cleanCommand(),
			a.explainCommand(),
			a.historyCommand(),
			a.undoCommand(),
			a.protectCommand(),
			a.unprotectCommand(),
			a.destroyedCommand(),
		}},
		{"Troubleshoot clusters:", []*cobra.Command{
			a.diagnoseCommand(),
			a.checkCommand(),
		}},
		{"Operate a deployment:", []*cobra.Command{
			a.statusCommand(),
			a.pauseCommand(),
			a.resumeCommand(),
			a.doctorCommand(),
			a.deadLettersCommand(),
			a.replayCommand(),
		}},
		{"Get started:", []*cobra.Command{
			a.demoCommand(),
			a.initCommand(),
			a.versionCommand(),
		}},
	}
}
