package credentials

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const secretValue = "wJalrXUtnFEMI-made-up"

// request asks for the Secret creds in the namespace of its own name.
func request(name, annotations string) string {
	return fmt.Sprintf(`apiVersion: cloudcredential.openshift.io/v1
kind: CredentialsRequest
metadata: {name: %[1]s, namespace: cco, annotations: {%[2]s}}
spec:
  secretRef: {name: creds, namespace: %[1]s}
  serviceAccountNames: [operator]
  providerSpec: {kind: AWSProviderSpec}
---
`, name, annotations)
}

func secret(namespace string) string {
	return "kind: Secret\nmetadata: {name: creds, namespace: " + namespace + "}\nstringData: {aws_secret_access_key: " + secretValue + "}\n---\n"
}

func read(t *testing.T, text string) (manifests Manifests) {
	t.Helper()
	require.NoError(t, manifests.Read("f", strings.NewReader(text)))
	assert.NotContains(t, fmt.Sprint(manifests), secretValue)
	return manifests
}

func summarise(comparison Comparison) (lines []string) {
	for _, found := range comparison.Findings {
		lines = append(lines, string(found.Code)+" "+found.Resource.Name)
	}
	return lines
}

func TestCompare(t *testing.T) {
	a, b := request("a", ""), request("b", "")
	preview := request("b", "release.openshift.io/feature-set: TechPreviewNoUpgrade")
	for name, test := range map[string]struct {
		payload, inCluster, secrets string
		want                        []string
	}{
		"all there":                     {a + b, a + b, secret("a") + secret("b"), nil},
		"another request's Secret":      {a + b, "", secret("a"), []string{"credentials/missing-secret b"}},
		"a skipped request's Secret":    {a + preview, "", secret("b"), []string{"credentials/missing-secret a"}},
		"a stray Secret":                {a, "", secret("x"), []string{"credentials/wrong-namespace a"}},
		"no namespace":                  {a, "", secret(""), []string{"credentials/wrong-namespace a"}},
		"a spare Secret":                {a, "", secret("a") + secret("x"), nil},
		"a request given twice":         {a + a, a, "", []string{"credentials/missing-secret a"}},
		"another cloud":                 {strings.ReplaceAll(a, "AWS", "GCP"), strings.ReplaceAll(b, "AWS", "GCP"), "", nil},
		"not in the payload":            {a, a + b, secret("a"), []string{"credentials/unlisted-request b", "credentials/missing-secret b"}},
		"in it only for another cloud":  {strings.ReplaceAll(b, "AWS", "GCP"), b, secret("b"), []string{"credentials/unlisted-request b"}},
		"skipped, but the cluster asks": {preview, preview, "", []string{"credentials/missing-secret b"}},
	} {
		comparison := Compare(Input{
			Payload: read(t, test.payload).Requests, InCluster: read(t, test.inCluster).Requests, Secrets: read(t, test.secrets).Secrets,
		})
		assert.Equal(t, test.want, summarise(comparison), name)
	}
}

func TestAnnotations(t *testing.T) {
	const (
		set, gate  = "release.openshift.io/feature-set: ", "release.openshift.io/feature-gate: "
		capability = "capability.openshift.io/name: "
	)
	for _, test := range []struct {
		annotation, config string
		applies            bool
	}{
		{`release.openshift.io/delete: "true"`, "", false},
		{`release.openshift.io/delete: true`, "", false},
		{set + "TechPreviewNoUpgrade", "", false},
		{set + "'Default,CustomNoUpgrade'", "", true},
		{set + "'CustomNoUpgrade, TechPreviewNoUpgrade'", "featureSet: TechPreviewNoUpgrade", true},
		{set + "Default", "featureSet: TechPreviewNoUpgrade", false},
		{gate + "A", "", false},
		{gate + "-A", "", true},
		{gate + "A", "featureSet: TechPreviewNoUpgrade", true},
		{gate + "'A,-B'", "featureGates: [A=true, B=false]", true},
		{gate + "'A,B'", "featureGates: [A=true]", false},
		{capability + "Storage+CloudCredential", "", true},
		{capability + "Storage+CloudCredential", "capabilities: {baselineCapabilitySet: None, additionalEnabledCapabilities: [CloudCredential]}", false},
		{capability + "Storage+CloudCredential", "capabilities: {baselineCapabilitySet: v4.12, additionalEnabledCapabilities: [CloudCredential]}", true},
		{capability + "ImageRegistry", "capabilities: {baselineCapabilitySet: v4.13}", false},
		{`include.release.openshift.io/hypershift: "true"`, "", false},
		{`include.release.openshift.io/hypershift: "true", include.release.openshift.io/self-managed-high-availability: "true"`, "", true},
	} {
		install, err := ReadInstallConfig("f", strings.NewReader("platform: {aws: {}}\n"+test.config))
		require.NoError(t, err)
		comparison := Compare(Input{Install: install, Payload: read(t, request("a", test.annotation)).Requests})
		assert.Equal(t, test.applies, len(comparison.Findings) == 1, test)
		assert.Equal(t, test.applies, len(comparison.Skipped) == 0, test)
	}
}

const template = `kind: Template
parameters: [{name: SPACE, value: a}, {name: OPEN}]
objects:
- kind: CredentialsRequest
  metadata: {name: "in-${SPACE}"}
  spec: {secretRef: {name: creds, namespace: "${{SPACE}}"}, providerSpec: {kind: AWSProviderSpec}}
- kind: CredentialsRequest
  metadata: {name: open}
  spec: {secretRef: {name: creds, namespace: b}, providerSpec: {kind: "${OPEN}"}}
`

func TestATemplateIsFilledAsFarAsItCanBe(t *testing.T) {
	comparison := Compare(Input{Payload: read(t, template).Requests})
	assert.Equal(t, []string{"credentials/missing-secret in-a"}, summarise(comparison))
	assert.Contains(t, comparison.Findings[0].Summary, "a/creds")
	require.Len(t, comparison.Skipped, 1)
	assert.Contains(t, comparison.Skipped[0], "${OPEN} no value")
}

func TestSecretsInEveryContainer(t *testing.T) {
	const arn = "arn:aws-us-gov:iam::012345678901:role/team/shop"
	profile := "[default]\r\n# role_arn = old\r\nrole_arn = " + arn + "\r\naws_secret_access_key = " + secretValue
	fields := `"metadata": {"name": "creds", "namespace": "a"}, "data": {"credentials": "` + base64.StdEncoding.EncodeToString([]byte(profile)) + `"}`
	for _, text := range []string{
		"{\n\t\"kind\": \"Secret\",\n\t" + fields + "}",
		`{"kind": "List", "items": [{"kind": "ConfigMap"}, null, {"kind": "Secret", ` + fields + `}]}`,
		`{"kind": "SecretList", "items": [{` + fields + `}]}`,
		`[{"kind": "Secret", ` + fields + `}]`,
		fmt.Sprintf("just text\n---\n---\nkind: Secret\nmetadata: {name: creds, namespace: a}\nstringData: {credentials: %q}", profile),
	} {
		secrets := read(t, text).Secrets
		require.Len(t, secrets, 1, text)
		assert.Equal(t, Name{"a", "creds"}, secrets[0].Name)
		assert.Equal(t, Role{arn, "012345678901", "shop"}, secrets[0].Role)
	}
	misplaced := read(t, "kind: Secret\nstringData: {credentials: role_arn = "+secretValue+"}").Secrets[0]
	assert.True(t, misplaced.NamesRole)
	assert.Zero(t, misplaced.Role)
}

var malformed = map[string]string{
	secret("a") + "kind: Secret\nstringData:\n  key: *" + secretValue:              "f:7: not valid YAML",
	"kind: Secret\nstringData:\n  a: b\n  key: " + secretValue + "\n other: x\n\n": "f:5: not valid YAML",
	"{\n\"kind\": \"Secret\",\n\"a\": \"" + secretValue + "\" \"b\": 1\n}":         "f:3: not valid YAML",
	strings.ReplaceAll(secret("a")+secret("b"), "---\n", ""):                       "f:4: a second kind",
	strings.Replace(request("a", ""), "{name: creds, ", "{", 1):                    "f:5: the CredentialsRequest has no spec.secretRef.name",
	strings.Replace(request("a", ""), "kind: Cred", "Kind: Cred", 1):               "f:1: this looks like a CredentialsRequest",
	strings.Replace(request("a", ""), "AWSProviderSpec", "AWSProvider", 1):         "f:7: spec.providerSpec.kind is not",
	"&a {kind: List, items: [*a]}":                                                 "f:1: aliases repeat more than the limit",
	strings.Repeat("[", 20000):                                                     "f:1: not valid YAML: exceeded max depth",
}

func TestMalformedFilesNameTheirLineAndNoSecret(t *testing.T) {
	for text, want := range malformed {
		if err := new(Manifests).Read("f", strings.NewReader(text)); assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), secretValue[:7])
		}
	}
	_, err := ReadInstallConfig("f", strings.NewReader(secret("a")))
	require.ErrorContains(t, err, "not an install config")
	_, err = ReadInstallConfig("f", strings.NewReader("platform: {aws: {}}\ncapabilities: {baselineCapabilitySet: none}"))
	require.ErrorContains(t, err, "f:2: baselineCapabilitySet must be")
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAnEndlessFileIsRefused(t *testing.T) {
	assert.ErrorContains(t, new(Manifests).Read("f", endless{}), "larger than the limit of 64 MiB")
}

func FuzzManifests(f *testing.F) {
	for _, seed := range []string{template, request("a", "release.openshift.io/feature-gate: -A") + secret("a"), conditioned + secret("a")} {
		f.Add(seed)
	}
	for seed := range malformed {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var manifests Manifests
		if err := manifests.Read("f", strings.NewReader(text)); err != nil {
			require.Regexp(t, `^f:[1-9]\d*: `, err.Error())
			return
		}
		comparison := Compare(Input{Payload: manifests.Requests, Secrets: manifests.Secrets})
		require.Equal(t, comparison.Checked, len(comparison.Findings)+len(comparison.Bindings))
		for _, binding := range comparison.Bindings {
			questions, _ := binding.Questions("us-east-1")
			for _, question := range questions {
				require.NotContains(t, strings.Join(question.Actions, ""), "*")
			}
		}
	})
}
