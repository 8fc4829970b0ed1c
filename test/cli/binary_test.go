package cli

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var dummyCredentials = []string{"AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy"}

// binary runs the real program from an empty folder, with nothing of the user's environment.
type binary struct{ path, endpoint string }

func (b binary) command(t *testing.T, env []string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), b.path, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append([]string{"HOME=" + cmd.Dir, "TERM=xterm", "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=" + b.endpoint}, env...)
	return cmd
}

// onTerminal gives what the command draws on a terminal of that width.
func onTerminal(t *testing.T, cmd *exec.Cmd, width uint16) string {
	t.Helper()
	screen, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: width})
	require.NoError(t, err)
	defer screen.Close()
	drawn, err := io.ReadAll(screen)
	// That is how Linux ends a terminal's output.
	if !errors.Is(err, syscall.EIO) {
		require.NoError(t, err)
	}
	require.NoError(t, cmd.Wait(), string(drawn))
	return string(drawn)
}

func requireExit(t *testing.T, cmd *exec.Cmd, code int, sentence string) {
	t.Helper()
	output, err := cmd.CombinedOutput()
	require.Error(t, err)
	assert.Equal(t, code, cmd.ProcessState.ExitCode())
	assert.Contains(t, string(output), sentence)
	assert.Equal(t, 1, strings.Count(string(output), "\n"), string(output))
}

func TestBinary(t *testing.T) {
	// Every connection is dropped, as by a broken proxy.
	broken := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer broken.Close()
	b := binary{filepath.Join(t.TempDir(), "clustersweep"), broken.URL}
	built, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags", "-s -w -X main.version=v9.9.9", "-o", b.path, root+"/cmd/clustersweep").CombinedOutput()
	require.NoError(t, err, string(built))
	snapshot, err := filepath.Abs(root + "/shared/cli/testdata/snapshot-format-1.json")
	require.NoError(t, err)

	t.Run("the version is stamped", func(t *testing.T) {
		assert.Contains(t, onTerminal(t, b.command(t, nil, "version"), 80), "v9.9.9")
	})
	t.Run("no credentials", func(t *testing.T) {
		requireExit(t, b.command(t, nil, "scan"), 3, "no AWS credentials were found")
	})
	t.Run("an unreachable endpoint", func(t *testing.T) {
		requireExit(t, b.command(t, dummyCredentials, "clean", "--yes"), 3, "cannot reach "+broken.URL)
	})
	t.Run("no terminal to ask on", func(t *testing.T) {
		requireExit(t, b.command(t, dummyCredentials, "clean"), 2, "--yes")
	})
	t.Run("colour only on a terminal, and never under NO_COLOR", func(t *testing.T) {
		assert.Contains(t, onTerminal(t, b.command(t, nil, "scan", "--from", snapshot), 80), "\x1b[31m")
		assert.NotContains(t, onTerminal(t, b.command(t, []string{"NO_COLOR=1"}, "scan", "--from", snapshot), 80), "\x1b")
		piped, err := b.command(t, nil, "scan", "--from", snapshot).CombinedOutput()
		require.NoError(t, err)
		assert.NotContains(t, string(piped), "\x1b")
	})
	t.Run("text follows the terminal's width", func(t *testing.T) {
		lines := func(width uint16) int {
			return strings.Count(onTerminal(t, b.command(t, nil, "scan", "--help"), width), "\n")
		}
		assert.Greater(t, lines(60), lines(120))
	})
	t.Run("flag values are completed", func(t *testing.T) {
		offered, err := b.command(t, nil, "__complete", "scan", "--output", "").Output()
		require.NoError(t, err)
		assert.Contains(t, string(offered), "table\njson\ncsv\nhtml\n")
	})
	t.Run("Ctrl-C ends a wait for AWS", func(t *testing.T) {
		asked := make(chan struct{})
		silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, err := io.Copy(io.Discard, r.Body)
			assert.NoError(t, err)
			close(asked)
			<-r.Context().Done()
		}))
		defer silent.Close()
		cmd := binary{b.path, silent.URL}.command(t, dummyCredentials, "scan")
		var said strings.Builder
		cmd.Stderr = &said
		require.NoError(t, cmd.Start())
		<-asked
		require.NoError(t, cmd.Process.Signal(os.Interrupt))
		require.Error(t, cmd.Wait())
		assert.Equal(t, 1, cmd.ProcessState.ExitCode())
		assert.Contains(t, said.String(), "clustersweep: interrupted\n")
	})
}
