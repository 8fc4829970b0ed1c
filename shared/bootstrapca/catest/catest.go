// Package catest makes certificate authorities, and the files that embed them, for tests and the demo.
package catest

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/big"
	"time"
)

// Token is the secret in every file made here, which must never be seen in any output.
const Token = "made-up-bootstrap-token" //nolint:gosec // It opens nothing.

// CA describes a certificate. Equal descriptions give equal certificates.
type CA struct {
	Name string
	// Key is any word; CAs with the same word have the same key.
	Key   string
	Until time.Time
	// Issuer is nil for one that signs itself.
	Issuer *CA
}

func (c CA) key() ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(c.Key))
	return ed25519.NewKeyFromSeed(seed[:])
}

func (c CA) template() *x509.Certificate {
	return &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: c.Name}, NotBefore: c.Until.AddDate(-10, 0, 0), NotAfter: c.Until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
}

// PEM is the bundle of the CAs. It panics on a description that no certificate can hold.
func PEM(cas ...CA) (bundle string) {
	for _, ca := range cas {
		issuer := ca
		if ca.Issuer != nil {
			issuer = *ca.Issuer
		}
		der, err := x509.CreateCertificate(nil, ca.template(), issuer.template(), ca.key().Public(), issuer.key())
		if err != nil {
			panic(err)
		}
		bundle += string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	}
	return bundle
}

// Base64 encodes a text.
func Base64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// Kubeconfig is a node's bootstrap kubeconfig.
func Kubeconfig(cas ...CA) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
clusters:
- name: local
  cluster:
    server: https://api-int.example.com:6443
    certificate-authority-data: %s
contexts:
- name: kubelet
  context: {cluster: local, user: kubelet}
current-context: kubelet
users:
- name: kubelet
  user: {token: %s}
`, Base64(PEM(cas...)), Token)
}

// IgnitionPointer is an OpenShift node's user data.
func IgnitionPointer(cas ...CA) string {
	return fmt.Sprintf(`{"ignition": {"version": "3.2.0",
  "config": {"merge": [{"source": "https://api-int.example.com:22623/config/worker",
    "httpHeaders": [{"name": "Authorization", "value": "Bearer %s"}]}]},
  "security": {"tls": {"certificateAuthorities": [{"source": "data:text/plain;charset=utf-8;base64,%s"}]}}}}
`, Token, Base64(PEM(cas...)))
}

// EKSScript is the user data of an EKS node on Amazon Linux 2.
func EKSScript(cas ...CA) string {
	return fmt.Sprintf("#!/bin/bash\nexport TOKEN=%s\n/etc/eks/bootstrap.sh demo \\\n  --b64-cluster-ca '%s'\n", Token, Base64(PEM(cas...)))
}
