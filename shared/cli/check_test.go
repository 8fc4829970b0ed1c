package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/bootstrapca/catest"
	"github.com/clustersweep/clustersweep/shared/report"
	"github.com/clustersweep/clustersweep/shared/sandbox"
	"github.com/clustersweep/clustersweep/shared/settings"
)

// inCheckFolder moves to a new folder that holds the files.
func inCheckFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

// checked runs a check with JSON output, and gives its exit code and a line per finding.
func checked(t *testing.T, user *terminal, args string) (code int, lines []string) {
	t.Helper()
	result := user.run(strings.Fields("check " + args + " -o json")...)
	return result.code, checkFindings(t, result)
}

func checkFindings(t *testing.T, result ran) (lines []string) {
	t.Helper()
	assert.NotContains(t, result.stdout+result.stderr, catest.Token)
	var parsed report.Report
	require.NoError(t, json.Unmarshal([]byte(result.stdout), &parsed), result.stderr)
	for _, found := range parsed.Findings {
		lines = append(lines, string(found.Code)+" "+found.Resource.Name)
	}
	return lines
}

func requestManifest(name string) string {
	return fmt.Sprintf(`---
kind: CredentialsRequest
metadata: {name: %[1]s, namespace: openshift-cloud-credential-operator}
spec:
  secretRef: {name: %[1]s-creds, namespace: %[1]s}
  serviceAccountNames: [operator]
  providerSpec:
    kind: AWSProviderSpec
    statementEntries: [{effect: Allow, resource: "*", action: ["ec2:CreateTags", "iam:PassRole"]}]
`, name)
}

func secretManifest(name, namespace, roleARN string) string {
	return fmt.Sprintf("---\nkind: Secret\nmetadata: {name: %s-creds, namespace: %s}\nstringData:\n  credentials: |\n    role_arn = %s\n    token = %s\n",
		name, namespace, roleARN, catest.Token)
}

func TestAFolderWithoutManifestsHoldsNoSecrets(t *testing.T) {
	inCheckFolder(t, map[string]string{"requests.yaml": requestManifest("ingress"), "made/README.md": "To come."})
	code, found := checked(t, newTerminal(t), "credentials --requests requests.yaml --secrets made --fail-on high")
	assert.Equal(t, exitFailOn, code)
	assert.Equal(t, []string{"credentials/missing-secret ingress"}, found)

	code, _ = checked(t, newTerminal(t), "credentials --requests made --secrets made")
	assert.Equal(t, exitUsage, code)
}

func TestARequestMissingFromThePayloadAndThenItsMisplacedSecret(t *testing.T) {
	inCheckFolder(t, map[string]string{
		"payload/a.yaml": requestManifest("ingress"), "payload/README": "not: [yaml",
		"made/manifests/a.yaml": secretManifest("ingress", "ingress", ""),
		"cluster.yaml":          requestManifest("ingress") + requestManifest("network"),
		"misplaced.yaml":        secretManifest("network", "default", ""), "right.yaml": secretManifest("network", "network", ""),
	})
	const gate = "credentials --offline --fail-on high --requests payload --secrets made "
	for _, step := range []struct {
		args  string
		code  int
		lines []string
	}{
		{"", exitDone, nil},
		{"--in-cluster cluster.yaml", exitFailOn, []string{"credentials/missing-secret network", "credentials/unlisted-request network"}},
		{"--requests cluster.yaml --secrets misplaced.yaml", exitFailOn, []string{"credentials/wrong-namespace network"}},
		{"--requests cluster.yaml --secrets right.yaml --in-cluster cluster.yaml", exitDone, nil},
		{"--requests cluster.yaml --cloud gcp", exitDone, nil},
		{"--in-cluster right.yaml", exitUsage, nil},
		{"--requests payload/README", exitUsage, nil},
		{"--secrets nowhere", exitUsage, nil},
		{"--secrets - --in-cluster -", exitUsage, nil},
	} {
		code, lines := checked(t, newTerminal(t), gate+step.args)
		assert.Equal(t, step.code, code, step.args)
		assert.Equal(t, step.lines, lines, step.args)
	}
}

// simulateOneByOne is a policy simulator that rejects mixed actions, begins with an empty page, and refuses PassRole to weak roles.
func simulateOneByOne(_ *sandbox.Call, in *iam.SimulatePrincipalPolicyInput) (*iam.SimulatePrincipalPolicyOutput, error) {
	if len(in.ActionNames) > 1 {
		return nil, sandbox.Error("InvalidInput", "The actions require different authorization information.")
	}
	if in.Marker == nil {
		return &iam.SimulatePrincipalPolicyOutput{IsTruncated: true, Marker: new("more")}, nil
	}
	result := types.EvaluationResult{EvalActionName: &in.ActionNames[0], EvalDecision: types.PolicyEvaluationDecisionTypeAllowed}
	inRegion := slices.ContainsFunc(in.ContextEntries, func(e types.ContextEntry) bool { return e.ContextKeyValues[0] == "eu-west-1" })
	if !inRegion || strings.HasSuffix(*in.PolicySourceArn, "weak") && in.ActionNames[0] == "iam:PassRole" {
		result.EvalDecision = types.PolicyEvaluationDecisionTypeImplicitDeny
	}
	return &iam.SimulatePrincipalPolicyOutput{EvaluationResults: []types.EvaluationResult{result}}, nil
}

func TestRolesAreCheckedInIAM(t *testing.T) {
	account, prefix := sandbox.New(), "arn:aws:iam::"+sandbox.AccountID
	sandbox.Handle(account, simulateOneByOne)
	trusting := func(namespace string) sandbox.Option {
		return sandbox.Trusting(`{"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity",
			"Principal": {"Federated": "` + prefix + `:oidc-provider/id.example.com"},
			"Condition": {"StringEquals": {"id.example.com:sub": "system:serviceaccount:` + namespace + `:operator"}}}]}`)
	}
	account.Role("good", trusting("good"))
	account.Role("weak", trusting("weak"))
	account.Role("wary", trusting("good"))
	account.Role("moved", trusting("moved"), sandbox.Path("/team/"))
	var manifests string
	for _, name := range []string{"good", "weak", "wary", "moved", "gone"} {
		manifests += requestManifest(name) + secretManifest(name, name, prefix+":role/"+name)
	}
	inCheckFolder(t, map[string]string{
		"all.yaml": manifests, "install.yaml": "platform: {aws: {region: eu-west-1}}\npullSecret: " + catest.Token,
		"foreign.yaml": secretManifest("good", "good", "arn:aws:iam::999999999999:role/good"),
	})
	const args = "credentials --requests all.yaml --secrets all.yaml --install-config install.yaml "
	user := newTerminal(t).useAWS(account.Config(), account)
	want := []string{"credentials/missing-permission weak", "credentials/role-not-found gone", "credentials/role-not-found moved", "credentials/wrong-trust wary"}

	code, lines := checked(t, user, args)
	assert.Equal(t, exitDone, code)
	assert.Equal(t, want, lines)
	assert.Empty(t, account.Writes())

	code, lines = checked(t, user, args+"--secrets foreign.yaml")
	assert.Equal(t, exitIncomplete, code, "a role of another account is a gap")
	assert.Equal(t, want, lines)

	account.Before(sandbox.On("SimulatePrincipalPolicy", sandbox.Deny))
	code, lines = checked(t, user, args)
	assert.Equal(t, exitIncomplete, code, "a simulation that is denied is a gap")
	assert.Equal(t, want[1:], lines)
}

func TestABootstrapKubeconfigThatOutlivedItsCA(t *testing.T) {
	until := time.Now().AddDate(5, 0, 0)
	old, current := catest.CA{Name: "kube-apiserver-lb-signer", Key: "old", Until: until}, catest.CA{Name: "kube-apiserver-lb-signer", Key: "new", Until: until}
	inCheckFolder(t, map[string]string{
		"stale": catest.Kubeconfig(old), "renewed": catest.Kubeconfig(old, current), "admin": catest.Kubeconfig(current),
		"worker.ign": catest.IgnitionPointer(catest.CA{Name: "root-ca", Key: "root", Until: until}),
		"corp.pem":   catest.PEM(catest.CA{Name: "Example Corp", Key: "corp", Until: until}), "cut.pem": catest.PEM(current)[:100],
	})
	for _, step := range []struct {
		args  string
		code  int
		lines []string
	}{
		{"stale renewed worker.ign --ca admin", exitFailOn, []string{"bootstrap/stale-ca stale"}},
		{"renewed worker.ign --ca admin", exitDone, nil},
		{"stale", exitDone, nil},
		{"worker.ign --ca corp.pem", exitUsage, nil},
		{"worker.ign --ca corp.pem --ca-signs api", exitDone, nil},
		{"worker.ign --ca corp.pem --ca-signs ignition", exitFailOn, []string{"bootstrap/stale-ca worker.ign"}},
	} {
		code, lines := checked(t, newTerminal(t), "bootstrap --fail-on high "+step.args)
		assert.Equal(t, step.code, code, step.args)
		assert.Equal(t, step.lines, lines, step.args)
	}
	result := newTerminal(t).run("check", "bootstrap", "stale", "--ca", "cut.pem")
	assert.Equal(t, exitUsage, result.code)
	assert.Contains(t, result.stderr, "cut.pem:1: ")
}

func TestInitWritesSettingsOnceAndNeverReplacesThem(t *testing.T) {
	inCheckFolder(t, nil)
	require.Equal(t, exitDone, newTerminal(t).run("init").code)
	written, err := settings.Load(settings.FileName)
	require.NoError(t, err)
	assert.Equal(t, settings.Default(), written)
	assert.FileExists(t, "clustersweep.schema.json")

	require.NoError(t, os.WriteFile(settings.FileName, []byte("mode: off"), 0o600))
	assert.Equal(t, exitUsage, newTerminal(t).run("init").code)
	assert.Equal(t, exitDone, newTerminal(t).run("init", "--schema-only").code)
	written, err = settings.Load(settings.FileName)
	require.NoError(t, err)
	assert.Equal(t, settings.Off, written.Mode)
}

func TestAScanFindsTheStaleCAOfANodeGroup(t *testing.T) {
	account := sandbox.New()
	until := account.Now().AddDate(5, 0, 0)
	old, current := catest.CA{Name: "kubernetes", Key: "old", Until: until}, catest.CA{Name: "kubernetes", Key: "new", Until: until}
	cluster := account.EKSCluster("shop", sandbox.CA(catest.PEM(current)))
	account.NodeGroup(cluster, "managed", sandbox.Using(account.Template("managed", sandbox.UserData(catest.EKSScript(old)))))
	account.ScalingGroup("own", sandbox.Owned("shop"), sandbox.Using(account.Template("own", sandbox.UserData(catest.EKSScript(old)))))
	account.ScalingGroup("fresh", sandbox.Owned("shop"), sandbox.Using(account.Template("fresh", sandbox.UserData(catest.EKSScript(current)))))

	result := newTerminal(t).useAWS(account.Config(), account).run("scan", "-o", "json")
	assert.Equal(t, []string{"bootstrap/stale-ca managed", "bootstrap/stale-ca own"}, checkFindings(t, result))
}
