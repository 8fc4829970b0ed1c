package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/settings"
	"github.com/clustersweep/clustersweep/shared/settings/starter"
)

// The files are meant for version control, and hold no secret.
const (
	sharedFile   = 0o644
	sharedFolder = 0o755
)

type initResult struct {
	report.Document
	Written []string `json:"written"`
}

func (a *app) initCommand() *cobra.Command {
	var schemaOnly bool
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a commented " + settings.FileName,
		Long: `Write a clustersweep.yaml in which every setting is explained and none is set,
and beside it the JSON Schema that gives editors completion. Settings that are
already there are never replaced.`,
		Example: `  clustersweep init
  clustersweep init --schema-only   # after an upgrade`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return a.writeStarter(filepath.Join(args...), schemaOnly) },
	}
	cmd.Flags().BoolVar(&schemaOnly, "schema-only", false, "write only the JSON Schema")
	a.outputFlag(cmd)
	return cmd
}

func (a *app) writeStarter(folder string, schemaOnly bool) error {
	if extension := filepath.Ext(folder); extension == ".yaml" || extension == ".yml" {
		return usagef("init takes the folder in which to write %s, not a file's name", settings.FileName)
	}
	if err := os.MkdirAll(filepath.Clean(folder), sharedFolder); err != nil {
		return err
	}
	var result initResult
	if path := filepath.Join(folder, settings.FileName); !schemaOnly {
		if err := writeNewFile(path, starter.Settings); errors.Is(err, fs.ErrExist) {
			return usagef("%s already exists; edit it, or renew only its schema with --schema-only", path)
		} else if err != nil {
			return err
		}
		result.Written = append(result.Written, path)
	}
	path := filepath.Join(folder, starter.SchemaFileName)
	if err := os.WriteFile(path, starter.Schema, sharedFile); err != nil {
		return err
	}
	result.Written = append(result.Written, path)
	return a.print(result, func(t *report.Text) {
		for _, path := range result.Written {
			t.Linef("Wrote %s", path)
		}
	})
}

func writeNewFile(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, sharedFile)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
