package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/report"
)

type versionResult struct {
	report.Document
	Release  string `json:"release"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Show the release",
		Example: "  clustersweep version",
		Args:    noArguments,
		RunE: func(*cobra.Command, []string) error {
			result := versionResult{Release: a.Version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
			return a.print(result, func(t *report.Text) {
				t.Linef("clustersweep %s (%s, %s)", result.Release, result.Go, result.Platform)
			})
		},
	}
	a.outputFlag(cmd)
	return cmd
}
