package cli

import (
	"context"

	"github.com/clustersweep/clustersweep/shared/assess"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// settings gives the file's settings, or the defaults, with the flags laid over them.
func (a *app) settings() (*settings.Settings, error) {
	if a.loadedSettings != nil {
		return a.loadedSettings, nil
	}
	loaded, err := a.readSettings()
	if err == nil {
		a.safeguards = loaded.Safeguards()
		loaded, err = loaded.With(a.flags.overrides())
	}
	if err != nil {
		return nil, usagef("%w", err)
	}
	if a.flags.enforce {
		enforceReports(loaded)
	}
	a.loadedSettings = loaded
	return loaded, nil
}

func (a *app) readSettings() (*settings.Settings, error) {
	if a.flags.given("config") {
		return settings.Load(a.flags.config)
	}
	path, err := settings.Find()
	if path == "" {
		return settings.Default(), err
	}
	a.notef("Settings: ./%s", path)
	return settings.Load(path)
}

// requireDeployedSafeguards keeps a command from an alert, run in just any folder, from judging without the
// deployment's exclusions. Naming a file with --config is a person's own choice.
func (a *app) requireDeployedSafeguards(ctx context.Context) error {
	if a.flags.stack == "" || a.flags.given("config") {
		return nil
	}
	outputs, err := a.stackOutputs(ctx)
	if err != nil || outputs[deployment.OutputSafeguards] == a.safeguards {
		return err
	}
	return usagef("the stack %s was deployed with other settings for exclude, groups, grace or regions than apply here; "+
		"run this in the folder of its %s, or name a file with --config", a.flags.stack, settings.FileName)
}

func (f *flags) overrides() settings.Flags {
	overrides := settings.Flags{Regions: f.regions, IgnoreRegions: f.ignoreRegions}
	if f.given("grace") {
		overrides.Grace = &f.grace
	}
	if f.given("max-changes") {
		overrides.MaxChanges = &f.maxChanges
	}
	return overrides
}

// enforceReports turns each mode report into enforce. What is off stays off.
func enforceReports(s *settings.Settings) {
	raise := func(mode *settings.Mode, codes map[string]settings.Mode) {
		if *mode == settings.Report {
			*mode = settings.Enforce
		}
		for code := range codes {
			if codes[code] == settings.Report {
				codes[code] = settings.Enforce
			}
		}
	}
	raise(&s.Mode, s.Codes)
	for id, account := range s.Accounts {
		raise(&account.Mode, account.Codes)
		s.Accounts[id] = account
	}
}

// policy is how a person's command judges: it acts unless the settings say otherwise.
func (a *app) policy() (assess.Policy, error) {
	loaded, err := a.settings()
	return assess.Policy{Settings: loaded, Clusters: a.flags.clusters, Fallback: settings.Enforce}, err
}
