package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/credentials"
	"github.com/clustersweep/clustersweep/shared/credentials/iamcheck"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/report"
)

type credentialsCheck struct {
	requests, secrets, inCluster []string
	installConfig                string
	cloud                        credentials.Cloud
}

func (a *app) checkCredentialsCommand() *cobra.Command {
	var check credentialsCheck
	cmd := &cobra.Command{
		Use:   "credentials --requests PATH --secrets PATH",
		Short: "Check that every CredentialsRequest has a Secret that works",
		Long: `Check the credentials of an OpenShift cluster in manual mode: every
CredentialsRequest needs a Secret of the right name in the right namespace.
Unless --offline, each Secret's role must also exist, trust the request's
service accounts, and be allowed every action that is requested.

A PATH is a YAML or JSON file, a folder, or - for standard input; each flag may
be repeated. Nothing of a Secret but its name and role is ever shown.`,
		Example: `  clustersweep check credentials --requests credreqs --secrets manifests
  oc get credentialsrequests -A -o yaml | clustersweep check credentials \
    --requests credreqs --secrets manifests --in-cluster - --fail-on high`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.checkCredentials(cmd.Context(), check) },
	}
	cmd.Flags().StringArrayVar(&check.requests, "requests", nil, "the `PATH` of the release payload's CredentialsRequests")
	cmd.Flags().StringArrayVar(&check.secrets, "secrets", nil, "the `PATH` of the Secrets that were made for them")
	cmd.Flags().StringArrayVar(&check.inCluster, "in-cluster", nil, "the `PATH` of a running cluster's CredentialsRequests")
	cmd.Flags().StringVar(&check.installConfig, "install-config", "", "take cloud, region, feature set and capabilities from `FILE`")
	choiceFlag(cmd, &check.cloud, "cloud", "", "check the requests for `CLOUD` (default aws)", credentials.Clouds()...)
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("requests"), cmd.MarkFlagRequired("secrets")))
	a.findingFlags(cmd)
	a.awsFlags(cmd)
	a.offlineFlag(cmd)
	return cmd
}

func (a *app) checkCredentials(ctx context.Context, check credentialsCheck) error {
	if err := stdinOnce(check.requests, check.secrets, check.inCluster, []string{check.installConfig}); err != nil {
		return err
	}
	input, issuer, err := check.read(a.Stdin)
	if err != nil {
		return usagef("%w", err)
	}
	comparison := credentials.Compare(input)
	var roles iamcheck.Result
	if !a.flags.offline && input.Install.Cloud == credentials.AWS {
		if roles, err = a.checkRoles(ctx, comparison.Bindings, iamcheck.Checker{Region: input.Install.Region, Issuer: issuer}); err != nil {
			return err
		}
	}
	for _, skipped := range slices.Concat(comparison.Skipped, roles.Skipped) {
		a.notef("Skipped %s", skipped)
	}
	return a.printFindings(report.Report{
		Findings: append(comparison.Findings, roles.Findings...), Gaps: roles.Gaps, Detailed: true,
		Next: credentialsCoverage(input, comparison, roles.Roles),
	})
}

// credentialsCoverage says how much was checked, so that no findings cannot be taken for more than it is.
func credentialsCoverage(input credentials.Input, comparison credentials.Comparison, roles int) []string {
	lines := []string{fmt.Sprintf("Checked %s for %s against %s.",
		prose.Count(comparison.Checked, "request"), input.Install.Cloud, prose.Count(len(input.Secrets), "Secret"))}
	if roles > 0 {
		lines = append(lines, "Checked the trust and permissions of "+prose.Count(roles, "role")+".")
	}
	if comparison.OtherClouds > 0 {
		lines = append(lines, "Left out "+prose.Count(comparison.OtherClouds, "request")+" for other clouds; see --cloud.")
	}
	return lines
}

// checkRoles connects only if a Secret names a role. An account out of reach is a gap, which leaves the other findings standing.
func (a *app) checkRoles(ctx context.Context, bindings []credentials.Binding, checker iamcheck.Checker) (iamcheck.Result, error) {
	if slices.ContainsFunc(bindings, func(b credentials.Binding) bool { return b.Secret.Role.ARN != "" }) {
		account, err := a.connect(ctx)
		if access, unreachable := errors.AsType[*cloud.AccessError](err); unreachable && ctx.Err() == nil {
			gap := finding.Gap{Source: "roles", Reason: access.Cause, Fix: access.Fix + "; --offline checks the files alone"}
			return iamcheck.Result{Gaps: []finding.Gap{gap}}, nil
		} else if err != nil {
			return iamcheck.Result{}, err
		}
		checker.Account, checker.Region = account, cmp.Or(checker.Region, account.Region())
		a.progress("Asking IAM about the roles")
	}
	return checker.Check(ctx, bindings)
}

func (c credentialsCheck) read(stdin io.Reader) (input credentials.Input, issuer string, err error) {
	if c.installConfig != "" {
		err = events.WithText(c.installConfig, stdin, func(name string, text io.Reader) (err error) {
			input.Install, err = credentials.ReadInstallConfig(name, text)
			return err
		})
	}
	input.Install.Cloud = cmp.Or(c.cloud, input.Install.Cloud, credentials.AWS)
	payload, payloadErr := readRequests("--requests", c.requests, stdin)
	inCluster, inClusterErr := readRequests("--in-cluster", c.inCluster, stdin)
	made, madeErr := readManifests(c.secrets, stdin)
	input.Payload, input.InCluster, input.Secrets = payload, inCluster, made.Secrets
	return input, made.Issuer, errors.Join(err, payloadErr, inClusterErr, madeErr)
}

// readRequests refuses paths that hold no request, so that a gate cannot pass on the wrong folder.
func readRequests(flag string, paths []string, stdin io.Reader) ([]credentials.Request, error) {
	manifests, err := readManifests(paths, stdin)
	if err == nil && len(paths) > 0 && len(manifests.Requests) == 0 {
		err = fmt.Errorf("%s: there is no CredentialsRequest in %s", flag, strings.Join(paths, ", "))
	}
	return manifests.Requests, err
}

func readManifests(paths []string, stdin io.Reader) (manifests credentials.Manifests, problems error) {
	for _, given := range paths {
		for path, err := range events.Files([]string{given}, []string{".yaml", ".yml", ".json"}) {
			if errors.Is(err, events.ErrNoFiles) {
				continue // No Secret has been made yet, which is a result and not an error.
			} else if err == nil {
				err = events.WithText(path, stdin, manifests.Read)
			}
			problems = errors.Join(problems, err)
		}
	}
	return manifests, problems
}
