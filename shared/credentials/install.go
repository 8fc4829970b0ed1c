package credentials

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/clustersweep/clustersweep/shared/yamlin"
)

// Install is what decides which requests a cluster makes. The zero value is a default install on AWS.
type Install struct {
	Cloud      Cloud
	Region     string
	FeatureSet string
	// Gates are the feature gates that are set by name.
	Gates map[string]bool
	// Baseline is the baseline capability set, to which Capabilities add.
	Baseline     string
	Capabilities []string
}

// capabilitySince is the minor version of the first baseline set that has each capability.
var capabilitySince = map[string]int{
	"baremetal": 11, "marketplace": 11, "openshift-samples": 11, "MachineAPI": 11,
	"Console": 12, "Insights": 12, "Storage": 12, "CSISnapshot": 12,
	"NodeTuning": 13,
	"Build":      14, "DeploymentConfig": 14, "ImageRegistry": 14,
	"OperatorLifecycleManager": 15, "CloudCredential": 15,
	"Ingress": 16, "CloudControllerManager": 16,
	"OperatorLifecycleManagerV1": 18,
}

var baselineShape = regexp.MustCompile(`^(None|vCurrent|v4\.\d+|)$`)

// ReadInstallConfig reads an install-config.yaml, and keeps nothing of its pull secret.
func ReadInstallConfig(file string, text io.Reader) (Install, error) {
	documents, err := readDocuments(text)
	if err == nil && (len(documents) != 1 || !documents[0].Get("platform").Exists()) {
		err = errors.New("not an install config, which is one document with a platform")
	}
	if err != nil {
		return Install{}, yamlin.InFile(file, err)
	}
	config := documents[0]
	install := Install{
		Region: config.Text("platform", "aws", "region"), FeatureSet: config.Text("featureSet"), Gates: map[string]bool{},
		Baseline:     config.Text("capabilities", "baselineCapabilitySet"),
		Capabilities: config.Texts("capabilities", "additionalEnabledCapabilities"),
	}
	if !baselineShape.MatchString(install.Baseline) {
		line := config.Get("capabilities", "baselineCapabilitySet").Line
		return Install{}, yamlin.InFile(file, yamlin.Errorf(line, "baselineCapabilitySet must be None, vCurrent or a version such as v4.18"))
	}
	for platform := range config.Get("platform").Pairs() {
		install.Cloud = Cloud(strings.ToLower(platform))
	}
	for _, gate := range config.Texts("featureGates") {
		name, value, _ := strings.Cut(gate, "=")
		install.Gates[name] = !strings.EqualFold(value, "false")
	}
	return install, nil
}

func (i Install) cloud() Cloud { return cmp.Or(i.Cloud, AWS) }

func (i Install) hasCapability(name string) bool {
	if i.Baseline == "" || i.Baseline == "vCurrent" || slices.Contains(i.Capabilities, name) {
		return true
	}
	// One that is not in the table counts as enabled: a needless finding is better than a failed install.
	minor, err := strconv.Atoi(strings.TrimPrefix(i.Baseline, "v4."))
	return err == nil && minor >= capabilitySince[name]
}

// hasGate takes the preview feature sets to open every gate, and the others none, unless the gate is set by name.
func (i Install) hasGate(name string) bool {
	if open, set := i.Gates[name]; set {
		return open
	}
	return name == i.FeatureSet || strings.HasSuffix(i.FeatureSet, "PreviewNoUpgrade")
}

const (
	profilePrefix  = "include.release.openshift.io/"
	installProfile = profilePrefix + "self-managed-high-availability"
)

// leavesOut says why the install would not make a request of its cloud, or is empty if it would.
func (i Install) leavesOut(request Request) string {
	annotation := func(key, separator string) []string {
		return strings.Fields(strings.ReplaceAll(request.Annotations[key], separator, " "))
	}
	if strings.EqualFold(request.Annotations["release.openshift.io/delete"], "true") {
		return "the release deletes it"
	}
	if sets := annotation("release.openshift.io/feature-set", ","); len(sets) > 0 && !slices.Contains(sets, cmp.Or(i.FeatureSet, "Default")) {
		return "it needs the feature set " + strings.Join(sets, " or ")
	}
	for _, gate := range annotation("release.openshift.io/feature-gate", ",") {
		if name, closed := strings.CutPrefix(gate, "-"); closed == i.hasGate(name) {
			return "it needs the feature gate " + name + "=" + strconv.FormatBool(!closed)
		}
	}
	for _, capability := range annotation("capability.openshift.io/name", "+") {
		if !i.hasCapability(capability) {
			return "it needs the capability " + capability
		}
	}
	for key := range request.Annotations {
		if strings.HasPrefix(key, profilePrefix) && !strings.EqualFold(request.Annotations[installProfile], "true") {
			return "it is for another cluster profile"
		}
	}
	return ""
}
