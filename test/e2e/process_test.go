//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const startupTime = time.Minute

// tool is the path of a program that make fetched.
func tool(t testing.TB, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	require.NotEmpty(t, path, "%s is not set; run make e2e", variable)
	return path
}

type process struct {
	command *exec.Cmd
	log     string
}

// startProcess runs a server until it is stopped or the test ends.
func startProcess(t testing.TB, command *exec.Cmd, log string) *process {
	t.Helper()
	file, err := os.Create(log)
	require.NoError(t, err)
	defer file.Close()
	command.Stderr = file
	if command.Stdout == nil {
		command.Stdout = file
	}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	require.NoError(t, command.Start())
	p := &process{command, log}
	t.Cleanup(func() { p.stop(t) })
	return p
}

func (p *process) stop(t testing.TB) {
	if p.command.ProcessState != nil {
		return
	}
	// The emulator gives its function a process group of its own.
	for _, child := range p.children(t) {
		assert.NoError(t, syscall.Kill(child, syscall.SIGKILL))
	}
	assert.NoError(t, p.command.Process.Kill())
	assert.Error(t, p.command.Wait())
}

func (p *process) children(t testing.TB) (children []int) {
	lists, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", p.command.Process.Pid))
	require.NoError(t, err)
	for _, path := range lists {
		text, _ := os.ReadFile(path) // The thread may have ended since.
		for field := range strings.FieldsSeq(string(text)) {
			var pid int
			_, err := fmt.Sscan(field, &pid)
			require.NoError(t, err)
			children = append(children, pid)
		}
	}
	return children
}

func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

// awaitListening makes sure that it is this process that holds the loopback address, before anything is sent there.
func (p *process) awaitListening(t testing.TB, address string) {
	t.Helper()
	listening := regexp.MustCompile(fmt.Sprintf(`0100007F:%04X 00000000:0000 0A(?: +\S+){5} +(\d+)`, netip.MustParseAddrPort(address).Port()))
	require.Eventually(t, func() bool {
		table, _ := os.ReadFile("/proc/net/tcp")
		socket := listening.FindSubmatch(table)
		files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.command.Process.Pid))
		return socket != nil && slices.ContainsFunc(files, func(file string) bool {
			link, _ := os.Readlink(file)
			return link == "socket:["+string(socket[1])+"]"
		})
	}, startupTime, 10*time.Millisecond, "%s does not listen on %s", p.command.Path, address)
}
