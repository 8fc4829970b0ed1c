package bootstrapca

import (
	"bytes"
	"crypto/x509"
	"slices"
	"time"
)

type certificates = []*x509.Certificate

func sameKey(a, b *x509.Certificate) bool {
	return bytes.Equal(a.RawSubjectPublicKeyInfo, b.RawSubjectPublicKeyInfo)
}

func sameName(a, b *x509.Certificate) bool { return bytes.Equal(a.RawSubject, b.RawSubject) }

func signed(parent, child *x509.Certificate) bool {
	return bytes.Equal(parent.RawSubject, child.RawIssuer) && child.CheckSignatureFrom(parent) == nil
}

// trustedBy lists the current certificates that one embedded certificate makes a node trust:
// those with its key, as after a renewal, and those that a chain leads to from it.
func trustedBy(embedded *x509.Certificate, current certificates) certificates {
	reached, rest := certificates{embedded}, slices.Clone(current)
	for i := 0; i < len(reached); i++ {
		rest = slices.DeleteFunc(rest, func(candidate *x509.Certificate) bool {
			trusted := sameKey(reached[i], candidate) || signed(reached[i], candidate)
			if trusted {
				reached = append(reached, candidate)
			}
			return trusted
		})
	}
	return reached[1:]
}

// anchors lists the embedded certificates through which a node trusts the current CA. None means stale.
//
// One trusted certificate is enough, since a current bundle holds the old and the new CA during a rotation.
// But OpenShift's holds several signers, and those that stayed must not hide one whose key was replaced.
func anchors(embedded, current certificates) (found certificates) {
	var trusted certificates
	for _, certificate := range embedded {
		if reached := trustedBy(certificate, current); len(reached) > 0 {
			found, trusted = append(found, certificate), append(trusted, reached...)
		}
	}
	for _, signer := range current {
		namesake := func(other *x509.Certificate) bool { return sameName(signer, other) }
		if signer.IsCA && slices.ContainsFunc(embedded, namesake) && !slices.ContainsFunc(trusted, namesake) {
			return nil
		}
	}
	return found
}

// inService drops the expired certificates, on which no server can still rely, unless nothing else is left.
func inService(current certificates, now time.Time) certificates {
	valid := slices.DeleteFunc(slices.Clone(current), func(c *x509.Certificate) bool { return now.After(c.NotAfter) })
	if len(valid) == 0 {
		return current
	}
	return valid
}

func lastToExpire(bundle certificates) *x509.Certificate {
	return slices.MaxFunc(bundle, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
}
