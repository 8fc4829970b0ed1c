// Package bootstrapca finds the certificate authorities that new nodes are told to trust, and judges them.
// Its input holds tokens and keys, so nothing but public certificates leaves it, in results or in errors.
package bootstrapca

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"time"

	"github.com/clustersweep/clustersweep/shared/yamlin"
)

// Server is what a CA signs the certificate of.
type Server string

// The servers. A CA of one is never compared with a CA of the other.
const (
	API      Server = "api"
	Ignition Server = "ignition"
)

func (s Server) title() string {
	if s == Ignition {
		return "Ignition CA"
	}
	return "API server CA"
}

// Bundle is a set of certificates that are trusted together.
type Bundle struct {
	// Signs is empty for plain PEM, which does not say.
	Signs Server
	// Place says where in its file the bundle is, from the outside in.
	Place        []string
	Certificates []*x509.Certificate
}

const pemBegin = "-----BEGIN CERTIFICATE-----"

// parsePEM reads the certificates and passes over anything else, such as a key.
// It cuts the blocks apart itself, because encoding/pem skips a damaged one in silence.
func parsePEM(text []byte) (certificates []*x509.Certificate, err error) {
	line := 1
	for i, block := range bytes.Split(text, []byte(pemBegin)) {
		if i > 0 {
			body, _, ended := bytes.Cut(block, []byte("-----END CERTIFICATE-----"))
			if !ended {
				return nil, yamlin.Errorf(line, "the certificate has no END line; it may have been cut short")
			}
			der, isBase64 := decodeBase64(body)
			certificate, err := x509.ParseCertificate(der)
			if !isBase64 || err != nil {
				return nil, yamlin.Errorf(line, "the certificate is damaged; copy it again from its source")
			}
			certificates = append(certificates, certificate)
		}
		line += bytes.Count(block, []byte("\n"))
	}
	return certificates, nil
}

// PEM writes the certificates.
func (b Bundle) PEM() string {
	var text []byte
	for _, certificate := range b.Certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})...)
	}
	return string(text)
}

func (b Bundle) equal(other Bundle) bool {
	return b.Signs == other.Signs && slices.EqualFunc(b.Certificates, other.Certificates, (*x509.Certificate).Equal)
}

// describe tells certificates of one name apart by the start of their key's SHA-256.
func describe(certificate *x509.Certificate) string {
	key := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return fmt.Sprintf("%s, key %x, valid until %s", certificate.Subject, key[:6], certificate.NotAfter.UTC().Format(time.DateOnly))
}
