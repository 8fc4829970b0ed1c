package destroylog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const (
	deletions = `INFO Terminated instance=i-0aa11bb22cc33dd44
INFO Disassociated id=shop-7xk2p-master-profile name=shop-7xk2p-master-profile role=older-b4c5d-master-role
INFO Deleted id=net/shop-7xk2p-int/0123456789abcdef
`
	console = deletions + "INFO Time elapsed: 3m2s\nINFO Uninstallation complete!\n"
	install = `time="2026-10-05T09:00:00Z" level=debug msg="OpenShift Installer 4.18.3"
time="2026-10-05T09:00:04Z" level=info msg="Creating infrastructure resources..."
time="2026-10-05T09:00:06Z" level=debug msg="Created instance profile shop-7xk2p-master-profile"
time="2026-10-05T09:25:00Z" level=info msg="Destroying the bootstrap resources..."
time="2026-10-05T09:25:30Z" level=info msg=Deleted id=i-0aa11bb22cc33dd44
time="2026-10-05T09:45:00Z" level=info msg="Time elapsed: 45m0s"
`
	logfile = `time="2026-10-06T18:00:00Z" level=debug msg="OpenShift Installer 4.18.3"
time="2026-10-06T18:00:01Z" level=debug msg="search for instances by tag matching aws.Filter{\"kubernetes.io/cluster/shop-7xk2p\":\"owned\"}"
time="2026-10-06T18:02:00Z" level=info msg=Deleted id=sg-0aa11bb22cc33dd44
time="2026-10-06T18:03:00Z" level=info msg="Time elapsed: 3m0s"
`
	metadata = `{"clusterName":"shop","infraID":"shop-7xk2p","aws":{"region":"eu-west-1","identifier":[{"kubernetes.io/cluster/shop-7xk2p":"owned"}]}}`
)

var readable = map[string]string{
	"console":                    console,
	"log file":                   logfile,
	"install, then destroy":      install + logfile,
	"interrupted, then again":    deletions + logfile,
	"failed install on console":  "INFO Creating infrastructure resources...\nFATAL failed to create cluster\n" + deletions + "INFO Time elapsed: 1m\n",
	"named only by the install":  install + "INFO Deleted id=vpc-0aa11bb2\nINFO Time elapsed: 2m\n",
	"one line":                   strings.ReplaceAll(console, "\n", " "),
	"CRLF":                       strings.ReplaceAll(console, "\n", "\r\n"),
	"CI prefix":                  strings.ReplaceAll(console, "INFO", "2026-10-06T18:00:00.1234Z [teardown] INFO"),
	"colours":                    "\x1b[36mINFO\x1b[0m Deleted     \x1b[36mid\x1b[0m=shop-7xk2p-worker-profile\n\x1b[36mINFO\x1b[0m Time elapsed: 1m\n",
	"colours without the escape": "[36mINFO[0m Deleted     [36mid[0m=shop-7xk2p-worker-profile\n[36mINFO[0m Time elapsed: 1m\n",
	"JSON lines":                 `{"msg":"Removed tag kubernetes.io/cluster/shop-7xk2p: shared"}` + "\n" + `{"msg":"Time elapsed: 1m"}`,
	"the id, from a pipe":        "shop-7xk2p\r\n",
	"only a role":                "INFO Deleted id=shop-7xk2p-worker-role\nINFO Time elapsed: 1m\n",
}

func TestEveryFormOfALogNamesItsCluster(t *testing.T) {
	for name, log := range readable {
		cluster, err := Parse(strings.NewReader(log))
		require.NoError(t, err, name)
		assert.Equal(t, Cluster{ID: "shop-7xk2p"}, cluster, name)
	}
}

func TestAnUnfinishedDestroyDrawsAWarning(t *testing.T) {
	for _, log := range []string{deletions, install + deletions, deletions + "FATAL Failed to destroy cluster\n"} {
		cluster, err := Parse(strings.NewReader(log))
		require.NoError(t, err)
		assert.Equal(t, "shop-7xk2p", cluster.ID)
		assert.Contains(t, cluster.Warning, "stops before the destroy")
	}
}

var refused = map[string]string{
	"":                               "it is empty",
	"\x00\x01":                       "not text",
	"INFO Deleted id=sg-0aa11bb22\n": "names no cluster",
	"INFO deleted profile shop-master-profile\n":                                   "names no cluster",
	"INFO Deleted id=a-name-far-too-long-for-the-installer-7xk2p-master-profile\n": "names no cluster",
	console + strings.ReplaceAll(console, "7xk2p", "9zq4w"):                        "several clusters (shop-7xk2p, shop-9zq4w)",
	console + strings.ReplaceAll(install, "7xk2p", "9zq4w"):                        "several clusters",
	install: "the install of shop-7xk2p, and no destroy",
	"INFO Deleted id=vpc-0aa11bb2\nINFO Time elapsed: 2m\n" + install:                 "the install of shop-7xk2p, and no destroy",
	"$ openshift-install destroy bootstrap\n" + deletions + "INFO Time elapsed: 1m\n": "only the removal of the bootstrap machine",
	"DEBUG Destroying... [id=shop-7xk2p-bootstrap-profile]\nINFO Time elapsed: 1m\n":  "no destroy of shop-7xk2p",
	`{"infraID":"shop-7xk2p","azure":{"region":"westus"}}`:                            "on azure, not on AWS",
	`{"name":"a package"}`:       `no "aws" section`,
	`{"aws":{}}`:                 "names no cluster",
	`{"infraID":7,"aws":{}}`:     "unexpected number",
	`{"infraID":"a b","aws":{}}`: "not a cluster id",
	"```json\n" + metadata:       "not a valid metadata.json",
	metadata[:40]:                "not a valid metadata.json",
	strings.Replace(metadata, `"infraID":"shop-7xk2p"`, `"infraID":"shop-9zq4w"`, 1): "several clusters",
}

func TestWhatShowsNoDestroyOfOneClusterIsRefused(t *testing.T) {
	for input, want := range refused {
		_, err := Parse(strings.NewReader(input))
		assert.ErrorContains(t, err, want, input)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	_, err := Parse(endless{})
	assert.ErrorContains(t, err, "limit of 64 MiB")
}

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func TestResolve(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(console)
	require.NoError(t, err)
	plain, located := Cluster{ID: "shop-7xk2p"}, Cluster{ID: "shop-7xk2p"}
	for arg, want := range map[string]Cluster{
		"shop-7xk2p":      plain,
		"lab.example.com": {ID: "lab.example.com"},
		"-":               plain,
		filepath.Join(folder(t, map[string]string{"saved": utf16}), "saved"): plain,
		folder(t, map[string]string{logName: install + logfile}):             plain,
		folder(t, map[string]string{metadataName: "\ufeff" + metadata}):      located,
		folder(t, map[string]string{metadataName: metadata, logName: install}): {
			ID: "shop-7xk2p", Warning: "the folder's log shows no destroy of shop-7xk2p",
		},
	} {
		cluster, err := Resolve(arg, strings.NewReader(console))
		require.NoError(t, err, arg)
		assert.Equal(t, want, cluster, arg)
	}
	for arg, want := range map[string]string{
		"destroy.log": "no such file", "installs/shop": "no such file", "shop-*": "neither a file nor a cluster id",
		"": "neither a file nor a cluster id", t.TempDir(): "holds neither metadata.json",
	} {
		_, err := Resolve(arg, nil)
		assert.ErrorContains(t, err, want, arg)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(metadata)
	for _, log := range readable {
		f.Add(log)
	}
	for input := range refused {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		if cluster, err := Parse(strings.NewReader(input)); err == nil {
			assert.Regexp(t, clusterID, cluster.ID)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	log := strings.Repeat(install, 10_000) + logfile
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		_, err := Parse(strings.NewReader(log))
		require.NoError(b, err)
	}
}
