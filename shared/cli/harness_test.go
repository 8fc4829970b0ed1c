package cli

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/clustersweep/clustersweep/shared/engine"
)

// terminal runs commands in-process, as one user with one ledger.
type terminal struct {
	t   *testing.T
	ctx context.Context //nolint:containedctx // A test cancels it to press Ctrl-C.
	env Environment
}

// ran is what a command left behind.
type ran struct {
	code           int
	stdout, stderr string
}

// newTerminal has no AWS until useAWS gives it one.
func newTerminal(t *testing.T) *terminal {
	t.Helper()
	t.Setenv(stateVariable, t.TempDir())
	return &terminal{t: t, ctx: t.Context(), env: Environment{
		Version: "test", Stdin: strings.NewReader(""), Clock: engine.RealClock{},
		LoadAWS: func(context.Context, string) (aws.Config, error) {
			t.Error("the command asked for AWS")
			return aws.Config{}, errors.ErrUnsupported
		},
	}}
}

func (u *terminal) useAWS(cfg aws.Config, clock engine.Clock) *terminal {
	u.env.Clock = clock
	u.env.LoadAWS = func(context.Context, string) (aws.Config, error) { return cfg, nil }
	return u
}

// piping puts text on the next command's standard input.
func (u *terminal) piping(text string) *terminal {
	u.env.Stdin, u.env.Interactive = strings.NewReader(text), false
	return u
}

// answering types a line at the next command's question.
func (u *terminal) answering(line string) *terminal {
	u.env.Stdin, u.env.Interactive = strings.NewReader(line+"\n"), true
	return u
}

func (u *terminal) run(args ...string) ran {
	u.t.Helper()
	var stdout, stderr sharedBuffer
	env := u.env
	env.Stdout.Writer, env.Stderr.Writer = &stdout, &stderr
	code := Run(u.ctx, env, args)
	return ran{code, stdout.String(), stderr.String()}
}

type sharedBuffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (b *sharedBuffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.Write(data)
}

func (b *sharedBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.String()
}
