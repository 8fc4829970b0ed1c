// Package cli is the clustersweep command line: a file per command, over the few helpers of app.
package cli

import (
	"context"
	"io"
	"os"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/term"

	"github.com/clustersweep/clustersweep/shared/cloud"
	"github.com/clustersweep/clustersweep/shared/engine"
	"github.com/clustersweep/clustersweep/shared/ledger"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// Text is wrapped at defaultWidth unless a terminal or COLUMNS says otherwise.
const defaultWidth = 80

// Environment is all that a run takes from outside, so that tests can run commands in-process.
type Environment struct {
	Version string
	Stdin   io.Reader
	// Interactive is set when Stdin is a terminal, so that a person can be asked.
	Interactive    bool
	Stdout, Stderr Stream
	Clock          engine.Clock
	// LoadAWS is given the value of --profile.
	LoadAWS func(ctx context.Context, profile string) (aws.Config, error)
}

// Stream is an output and what it can show.
type Stream struct {
	io.Writer
	Style report.Style
	// Terminal is set when a line can be redrawn.
	Terminal bool
}

// System is the environment of the process.
func System(version string) Environment {
	return Environment{
		Version: version, Stdin: os.Stdin, Interactive: term.IsTerminal(int(os.Stdin.Fd())),
		Stdout: systemStream(os.Stdout), Stderr: systemStream(os.Stderr),
		Clock: engine.RealClock{}, LoadAWS: cloud.LoadConfig,
	}
}

func systemStream(file *os.File) Stream {
	stream := Stream{Writer: file, Style: report.Style{Width: defaultWidth}}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil {
		stream.Terminal = os.Getenv("TERM") != "dumb"
		stream.Style.Colour = stream.Terminal && os.Getenv("NO_COLOR") == ""
		if width > 0 {
			stream.Style.Width = width
		}
	}
	if width, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && width > 0 {
		stream.Style.Width = width
	}
	return stream
}

// app is one run of one command.
type app struct {
	Environment
	flags  flags
	status *statusLine
	// started is set once the arguments have been accepted; printed, once a result has been written.
	started, printed bool

	// These are loaded on first use.
	loadedSettings *settings.Settings
	// safeguards is the fingerprint of the settings before any flag.
	safeguards   string
	account      *cloud.Account
	stack        map[string]string
	openedLedger *ledger.Ledger
	text         *report.Text
}

// Run carries out one command line and returns its exit code. When ctx ends, no further change is begun.
func Run(ctx context.Context, env Environment, args []string) int {
	a := newApp(env)
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args in place of nil
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.started {
		err, a.flags.output = badUsage(cmd, err), formatAskedFor(args)
	}
	return a.exit(err)
}

func newApp(env Environment) *app {
	return &app{Environment: env, status: newStatusLine(env.Stderr)}
}
