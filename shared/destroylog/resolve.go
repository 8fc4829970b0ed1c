// Package destroylog finds which cluster a person means by an id, an install folder, metadata.json or a destroy log.
package destroylog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/owner"
)

// MaxBytes bounds a file. A debug log of a whole install reaches about 10 MB.
const MaxBytes = 64 << 20

const (
	metadataName = "metadata.json"
	logName      = ".openshift_install.log"
)

// Cluster is the cluster that an argument names.
type Cluster struct {
	ID string
	// Warning, if set, is a doubt about the destroy that the person should see.
	Warning string
}

var (
	clusterID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
	fileName  = regexp.MustCompile(`(?i)[/\\]|\.(?:json|log|txt|out|gz)$`)

	errEmptyFolder = errors.New("the folder holds neither " + metadataName + " nor " + logName + "; give the cluster's infra id instead")
)

// Resolve reads an id, an install folder, a file, or "-" for standard input. Every error is the input's fault.
func Resolve(arg string, stdin io.Reader) (Cluster, error) {
	info, err := os.Stat(arg)
	switch {
	case arg != events.Stdin && err == nil && info.IsDir():
		cluster, err := fromFolder(arg)
		if errors.Is(err, errEmptyFolder) && owner.IsInfraID(arg) {
			return Cluster{ID: arg}, nil
		}
		return cluster, err
	case arg == events.Stdin || err == nil || fileName.MatchString(arg):
		return fromFile(arg, stdin)
	case !isClusterID(arg):
		return Cluster{}, fmt.Errorf("%.80q is neither a file nor a cluster id such as demo-x7k2p", arg)
	}
	return Cluster{ID: arg}, nil
}

// fromFolder prefers metadata.json, which names one cluster however many the folder's log has seen.
func fromFolder(folder string) (Cluster, error) {
	cluster, err := fromFile(filepath.Join(folder, metadataName), nil)
	logged, logErr := fromFile(filepath.Join(folder, logName), nil)
	switch {
	case errors.Is(err, fs.ErrNotExist) && errors.Is(logErr, fs.ErrNotExist):
		return Cluster{}, fmt.Errorf("%s: %w", folder, errEmptyFolder)
	case errors.Is(err, fs.ErrNotExist):
		return logged, logErr
	case err == nil && errors.Is(logErr, errNotDestroyed):
		cluster.Warning = "the folder's log shows no destroy of " + cluster.ID
	case err == nil && logged.ID == cluster.ID:
		cluster.Warning = logged.Warning
	}
	return cluster, err
}

func fromFile(path string, stdin io.Reader) (cluster Cluster, err error) {
	err = events.WithText(path, stdin, func(name string, text io.Reader) error {
		if cluster, err = Parse(text); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
	return cluster, err
}

// Parse reads metadata.json, a destroy log or just an infra id from UTF-8 text.
func Parse(text io.Reader) (Cluster, error) {
	data, err := io.ReadAll(io.LimitReader(text, MaxBytes+1))
	switch trimmed := bytes.TrimSpace(data); {
	case err != nil:
		return Cluster{}, err
	case len(data) > MaxBytes:
		return Cluster{}, fmt.Errorf("larger than the limit of %d MiB; give the end of the log, or the infra id", MaxBytes>>20)
	case len(trimmed) == 0:
		return Cluster{}, errors.New("it is empty")
	case bytes.IndexByte(data, 0) >= 0:
		return Cluster{}, errors.New("it is not text (save it as UTF-8, or as UTF-16 with a byte-order mark)")
	case owner.IsInfraID(string(trimmed)):
		return Cluster{ID: string(trimmed)}, nil
	case trimmed[0] == '{' && !jsonLogLine.Match(trimmed), annotatedJSON.Match(trimmed):
		return parseMetadata(trimmed)
	}
	return parseLog(string(data))
}

var (
	jsonLogLine = regexp.MustCompile(`^\{[^\n]*"(?:msg|log|message)"\s*:`)
	// annotatedJSON is metadata behind a comment or a Markdown fence, which a message about logs would not explain.
	annotatedJSON = regexp.MustCompile("^(?:```|//|#)[^\n]*\\s*\\{\\s*\"(?:clusterName|clusterID|infraID)\"")
)

func isClusterID(text string) bool { return len(text) <= 253 && clusterID.MatchString(text) }
