package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/bootstrapca"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/report"
)

type bootstrapCheck struct {
	authorities []string
	signs       bootstrapca.Server
}

func (a *app) checkBootstrapCommand() *cobra.Command {
	var check bootstrapCheck
	cmd := &cobra.Command{
		Use:   "bootstrap FILE... --ca FILE",
		Short: "Check that new nodes will trust the cluster's current CA",
		Long: `Check the CA in what new nodes start from: kubeconfigs, Ignition pointers,
user-data Secrets and EKS user data, through base64, gzip and MIME. A FILE of -
is standard input. Without --ca, only the dates are checked.

The CA in an Ignition pointer signs port 22623, so it is never compared with
the API server's. No AWS call is made, and no token is shown.`,
		Example: `  clustersweep check bootstrap node-kubeconfig --ca auth/kubeconfig
  clustersweep check bootstrap worker.ign --ca root-ca.pem --fail-on high`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("bootstrap takes the files to check, or - for standard input")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, paths []string) error { return a.checkBootstrap(paths, check) },
	}
	cmd.Flags().StringArrayVar(&check.authorities, "ca", nil, "the current CA: a PEM or kubeconfig `FILE`; may be repeated")
	choiceFlag(cmd, &check.signs, "ca-signs", "", "the `SERVER` that a PEM --ca signs for", bootstrapca.API, bootstrapca.Ignition)
	a.findingFlags(cmd)
	a.offlineFlag(cmd)
	return cmd
}

func (a *app) checkBootstrap(paths []string, check bootstrapCheck) error {
	if err := stdinOnce(paths, check.authorities); err != nil {
		return err
	}
	files, filesErr := a.readBundles(paths, "")
	authorities, authoritiesErr := a.readBundles(check.authorities, check.signs)
	if err := errors.Join(filesErr, authoritiesErr); err != nil {
		return usagef("%w", err)
	}
	result, err := bootstrapca.CheckFiles(files, authorities, a.Clock.Now())
	if err != nil {
		return usagef("%w; say which with --ca-signs api or --ca-signs ignition", err)
	}
	for _, bundle := range result.DatesOnly {
		a.notef("Checked only the dates of %s: no --ca is for that server.", bundle)
	}
	summary := "Compared " + prose.Count(result.Compared, "CA bundle") + " with the current CA"
	if len(result.DatesOnly) > 0 {
		summary += ", and checked only the dates of " + prose.Count(len(result.DatesOnly), "other")
	}
	return a.printFindings(report.Report{Findings: result.Findings, Detailed: true, Next: []string{summary + "."}})
}

// readBundles takes plain PEM to be for the given server, if there is one.
func (a *app) readBundles(paths []string, signs bootstrapca.Server) (files []bootstrapca.File, problems error) {
	for _, path := range paths {
		problems = errors.Join(problems, events.WithText(path, a.Stdin, func(name string, text io.Reader) error {
			data, err := io.ReadAll(io.LimitReader(text, bootstrapca.MaxFileSize+1))
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			bundles, err := bootstrapca.Extract(name, data)
			for i := range bundles {
				bundles[i].Signs = cmp.Or(bundles[i].Signs, signs)
			}
			files = append(files, bootstrapca.File{Name: name, Bundles: bundles})
			return err
		}))
	}
	return files, problems
}
