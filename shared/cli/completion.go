package cli

import "github.com/spf13/cobra"

// describeCompletion gives cobra's own completion command the group and the examples that ours have.
func describeCompletion(root *cobra.Command, group string) {
	examples := map[string]string{
		"bash":       "  source <(clustersweep completion bash)",
		"zsh":        "  source <(clustersweep completion zsh)",
		"fish":       "  clustersweep completion fish | source",
		"powershell": "  clustersweep completion powershell | Out-String | Invoke-Expression",
	}
	root.SetCompletionCommandGroupID(group)
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() != "completion" {
			continue
		}
		cmd.Short, cmd.Example = "Write the completion script for a shell", examples["bash"]
		cmd.Long = "Writes the script that completes commands, flags and their values.\nEach shell's help says how to load it for good."
		for _, shell := range cmd.Commands() {
			shell.Example = examples[shell.Name()]
		}
	}
}
