package bootstrapca

import (
	"bytes"
	"compress/gzip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/bootstrapca/catest"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

var (
	now     = time.Date(2030, 6, 1, 0, 0, 0, 0, time.UTC)
	later   = now.AddDate(5, 0, 0)
	oldCA   = catest.CA{Name: "kubernetes", Key: "old", Until: later}
	newCA   = catest.CA{Name: "kubernetes", Key: "new", Until: later}
	base64d = catest.Base64
)

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

// fill puts the old CA for @CA@, another for @OTHER@ and the secret for @TOKEN@.
func fill(text string) string {
	return strings.NewReplacer("@CA@", base64d(catest.PEM(oldCA)), "@OTHER@", base64d(catest.PEM(newCA)), "@TOKEN@", catest.Token).Replace(text)
}

func multipartOf(boundary string, parts ...string) string {
	text := "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"" + boundary + "\"\n\n"
	for _, part := range parts {
		text += "--" + boundary + "\n" + part + "\n"
	}
	return text + "--" + boundary + "--\n"
}

func secretOf(userData string) string {
	return "apiVersion: v1\nkind: Secret\nmetadata: {name: worker-user-data, namespace: ns}\ndata:\n  userData: " + base64d(userData) + "\n"
}

func indented(text string) string {
	return "      " + strings.ReplaceAll(text, "\n", "\n      ") + "\n"
}

var nodeConfig = fill("apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  cluster:\n    certificateAuthority: @CA@\n")

// holders each hold the old CA once, for the server under which they are listed.
var holders = map[Server]map[string]string{
	API: {
		"kubeconfig":             catest.Kubeconfig(oldCA),
		"kubeconfig, CRLF":       "\ufeff" + strings.ReplaceAll(catest.Kubeconfig(oldCA), "\n", "\r\n"),
		"current context":        strings.Replace(catest.Kubeconfig(oldCA), "clusters:\n", fill("clusters:\n- {name: b, cluster: {certificate-authority-data: @OTHER@}}\n"), 1),
		"script":                 catest.EKSScript(oldCA),
		"script, CRLF":           strings.ReplaceAll(catest.EKSScript(oldCA), "\n", "\r\n"),
		"script, gzip":           gzipped(catest.EKSScript(oldCA)),
		"script, variable":       fill("#!/bin/bash\n# B64_CLUSTER_CA=@OTHER@\nB64_CLUSTER_CA=@CA@\n/etc/eks/bootstrap.sh c --b64-cluster-ca $B64_CLUSTER_CA"),
		"script, any name":       fill("#!/bin/bash\nexport X=\"@CA@\"\nif true; then /etc/eks/bootstrap.sh c --b64-cluster-ca=\"${X}\"; fi"),
		"script, no #! line":     fill("set -ex\nX=@CA@\n  sudo /etc/eks/bootstrap.sh c --b64-cluster-ca $X"),
		"runcmd":                 fill("#cloud-config\nruncmd:\n- X=@CA@\n- /etc/eks/bootstrap.sh c --b64-cluster-ca $X"),
		"runcmd, words":          fill("#cloud-config\nwrite_files: []\nruncmd:\n- [/etc/eks/bootstrap.sh, c, --b64-cluster-ca, @CA@]"),
		"AWS CLI, one template":  `{"LaunchTemplateData": {"UserData": "` + base64d(nodeConfig) + `"}}`,
		"AWS CLI, configuration": `{"LaunchConfigurations": [{"UserData": "` + base64d(nodeConfig) + `"}]}`,
		"PowerShell":             fill("<powershell>\n& $EKSBootstrapScriptFile -EKSClusterName 'c' -Base64ClusterCA '@CA@'\n</powershell>"),
		"NodeConfig":             nodeConfig,
		"Bottlerocket":           fill("[settings]\n[settings.kubernetes]\ncluster-certificate = '@CA@'\nbootstrap-token = '@TOKEN@'\n"),
		"Bottlerocket, dots":     fill(`settings.kubernetes.cluster-certificate = "@CA@"`),
		"MIME":                   multipartOf("//", "Content-Type: text/plain\n\n{ not: [yaml", "Content-Type: application/node.eks.aws\n\n"+nodeConfig),
		"MIME, nested": multipartOf("outer", multipartOf("inner",
			"Content-Type: application/x-gzip\nContent-Transfer-Encoding: base64\n\n"+base64d(gzipped(catest.EKSScript(oldCA))))),
		"eksctl": gzipped("#cloud-config\nwrite_files:\n  - path: /proxy.pem\n    content: |\n" + indented(catest.PEM(newCA)) +
			"  - path: /etc/eksctl/kubelet.env\n    content: |\n" + indented(fill("NODE_TAINTS=\nB64_CLUSTER_CA=@CA@"))),
		"kOps":            "#!/bin/bash\ncat > conf/kube_env.yaml << '__EOF'\nConfigServer:\n  CACertificates: |\n" + indented(catest.PEM(oldCA)) + "__EOF\n",
		"rendered config": `{"ignition": {}, "storage": {"files": [{"path": "/etc/kubernetes/kubeconfig", "contents": {"source": "data:,` + url.PathEscape(catest.Kubeconfig(oldCA)) + `"}}]}}`,
		"AWS CLI":         `{"LaunchTemplateVersions": [{"VersionNumber": 2, "LaunchTemplateData": {"UserData": "` + base64d(nodeConfig) + `"}}]}`,
	},
	Ignition: {
		"v3":         catest.IgnitionPointer(oldCA),
		"v2":         fill(`{"ignition":{"config":{"append":[{"source":"https://a:22623/config/master"}]},"security":{"tls":{"certificateAuthorities":[{"source":"data:text/plain;base64,@CA@","verification":{}}]}},"version":"2.2.0"}}`),
		"compressed": `{"ignition":{"security":{"tls":{"certificateAuthorities":[{"compression":"gzip","source":"data:;base64,` + base64d(gzipped(catest.PEM(oldCA))) + `"}]}}}}`,
		"Secret":     secretOf(catest.IgnitionPointer(oldCA)),
		"List":       "kind: List\nitems:\n  - kind: ConfigMap\n  -\n" + indented(secretOf(gzipped(catest.IgnitionPointer(oldCA)))),
	},
}

func TestEveryFormatGivesItsCA(t *testing.T) {
	for server, texts := range holders {
		for name, text := range texts {
			embedded, err := EmbeddedCAs(base64d(text))
			assert.NoError(t, err, name)
			assert.Equal(t, []snapshot.EmbeddedCA{{Signs: string(server), PEM: catest.PEM(oldCA)}}, embedded, name)

			bundles, err := Extract(name, []byte(text))
			if assert.NoError(t, err) && assert.Len(t, bundles, 1, name) {
				assert.Equal(t, catest.PEM(oldCA), bundles[0].PEM(), name)
			}
		}
	}
}

func TestUserDataThatAQuerySelected(t *testing.T) {
	bundles, err := Extract("query.json", []byte(`"`+base64d(nodeConfig)+`"`+"\n"))
	require.NoError(t, err)
	assert.Equal(t, catest.PEM(oldCA), bundles[0].PEM())
}

func TestPEMAsItIsSaved(t *testing.T) {
	clean := catest.PEM(oldCA, newCA)
	key := "-----BEGIN PRIVATE KEY-----\n" + base64d(catest.Token) + "\n-----END PRIVATE KEY-----\n"
	for _, text := range []string{clean, base64d(clean), indented(clean), key + clean, "# cluster-ca\nsubject=CN = x\n" + clean, strings.ReplaceAll(clean, "\n", " ")} {
		bundles, err := Extract("ca.pem", []byte(text))
		require.NoError(t, err)
		assert.Equal(t, clean, bundles[0].PEM())
	}
}

func TestUserDataWithoutACAIsNoError(t *testing.T) {
	for _, text := range []string{"", "echo {", "#!/bin/sh\nif (", "\x00\xff\x01", catest.PEM(oldCA), "#!/bin/sh\nbootstrap.sh --b64-cluster-ca $(aws eks describe-cluster)"} {
		embedded, err := EmbeddedCAs(base64d(text))
		assert.NoError(t, err, text)
		assert.Empty(t, embedded, text)
	}
}

var damaged = map[string]string{
	catest.PEM(oldCA) + "\n" + strings.Replace(catest.PEM(newCA), "MII", "MIJ", 1): "f:10: the certificate is damaged",
	"\n" + catest.PEM(oldCA)[:200]:                                         "f:2: the certificate has no END line",
	fill("clusters:\n- cluster:\n    certificate-authority-data: @TOKEN@"): "f:3: kubeconfig cluster : is not a PEM certificate",
	fill("clusters: []\nusers:\n- token: *@TOKEN@"):                        "f:3: not valid YAML",
	"clusters: [{cluster: {certificate-authority: /ca.crt}}]":              "kubectl config view --flatten",
	catest.Kubeconfig(oldCA) + catest.Kubeconfig(newCA):                    "f:16: a second kind",
	fill("#!/bin/sh\n\necho ${@TOKEN@ x"):                                  "f:3: not a valid shell script",
	fill("[settings]\nkey = @TOKEN@"):                                      "f:2: not valid Bottlerocket TOML",
	fill("Content-Type: multipart/mixed; boundary=b\n\n--b\n@TOKEN@\n\nx"): "MIME part 1 is malformed",
	fill("kind: Secret\ndata:\n  userData: '{@TOKEN@'"):                    "f:3: Secret : data.userData is not valid base64",
	secretOf(fill(`{"ignition": "@TOKEN@`)):                                "f:5: Secret ns/worker-user-data, its line 1: not valid YAML",
	gzipped(catest.EKSScript(oldCA))[:100]:                                 "f: the gzip data is damaged",
	"":                                                                     "f: holds no CA certificate",
}

func TestDamageNamesItsLineAndNoSecret(t *testing.T) {
	for text, want := range damaged {
		_, err := Extract("f", []byte(text))
		if assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), catest.Token[:7])
		}
	}
}

func TestLimits(t *testing.T) {
	layered := catest.EKSScript(oldCA)
	for range maxDepth {
		layered = gzipped(layered)
	}
	for want, text := range map[string]string{
		"larger than the limit of 8 MiB":     strings.Repeat(" ", MaxFileSize+1),
		"unpacks to more than the limit":     gzipped(strings.Repeat(" ", MaxFileSize+1)),
		"deeper than the limit":              layered,
		"limit of 64 KiB":                    "#!/bin/sh\n" + strings.Repeat("(", maxCodeSize),
		"more than the limit of 500":         strings.Repeat(catest.PEM(oldCA), maxCertificates+1),
		"aliases repeat more than the limit": "&a {items: [*a]}",
		"holds no CA":                        "#!/bin/sh\na=x\n" + strings.Repeat("a=$a$a\n", 100),
	} {
		_, err := Extract("f", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func FuzzExtract(f *testing.F) {
	for _, texts := range holders {
		for _, text := range texts {
			f.Add([]byte(text))
		}
	}
	for text := range damaged {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		bundles, err := Extract("f", data)
		require.NotEqual(t, err == nil, len(bundles) == 0)
		for _, bundle := range bundles {
			again, err := parsePEM([]byte(bundle.PEM()))
			require.NoError(t, err)
			require.NotEmpty(t, anchors(again, bundle.Certificates), "a bundle trusts itself")
		}
	})
}
