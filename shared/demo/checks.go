package demo

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/clustersweep/clustersweep/shared/bootstrapca"
	"github.com/clustersweep/clustersweep/shared/bootstrapca/catest"
	"github.com/clustersweep/clustersweep/shared/credentials"
)

func preflightChecks(s *stage) error {
	if err := missingCredentials(s); err != nil {
		return err
	}
	return staleCA(s)
}

func missingCredentials(s *stage) error {
	ingress, storage := credentialsRequest("ingress-operator"), credentialsRequest("cluster-csi-drivers")
	var payload, running, secrets credentials.Manifests
	err := cmp.Or(
		payload.Read("credreqs/payload.yaml", strings.NewReader(ingress)),
		running.Read("in-cluster.yaml", strings.NewReader(ingress+storage)),
		secrets.Read("manifests/secrets.yaml", strings.NewReader(secret("openshift-ingress"))),
	)
	s.say("With credentials in manual mode, an install fails. One operator's request was not in the release payload, " +
		"and a Secret was made in the wrong namespace. `clustersweep check credentials` says:")
	s.showFindings(credentials.Compare(credentials.Input{Payload: payload.Requests, InCluster: running.Requests, Secrets: secrets.Secrets}).Findings)
	return err
}

func credentialsRequest(operator string) string {
	return fmt.Sprintf(`---
apiVersion: cloudcredential.openshift.io/v1
kind: CredentialsRequest
metadata: {name: %[1]s, namespace: openshift-cloud-credential-operator}
spec:
  providerSpec: {kind: AWSProviderSpec}
  secretRef: {name: %[1]s-credentials, namespace: openshift-%[1]s}
`, operator)
}

func secret(namespace string) string {
	return "apiVersion: v1\nkind: Secret\nmetadata: {name: ingress-operator-credentials, namespace: " + namespace + "}\n"
}

func staleCA(s *stage) error {
	until := s.Now().AddDate(5, 0, 0)
	old, current := catest.CA{Name: "old-cluster-ca", Key: "old", Until: until}, catest.CA{Name: "new-cluster-ca", Key: "new", Until: until}
	given, givenErr := kubeconfig("bootstrap.kubeconfig", old)
	admin, adminErr := kubeconfig("admin.kubeconfig", current)
	result, err := bootstrapca.CheckFiles(given, admin, s.Now())
	s.say("A cluster's CA was replaced, and new nodes cannot join. `clustersweep check bootstrap` says:")
	s.showFindings(result.Findings)
	return cmp.Or(givenErr, adminErr, err)
}

func kubeconfig(name string, ca catest.CA) ([]bootstrapca.File, error) {
	bundles, err := bootstrapca.Extract(name, []byte(catest.Kubeconfig(ca)))
	return []bootstrapca.File{{Name: name, Bundles: bundles}}, err
}
