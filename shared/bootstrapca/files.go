package bootstrapca

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/shared/finding"
)

// File is the bundles of one input.
type File struct {
	Name    string
	Bundles []Bundle
}

// Result is what a check of files found.
type Result struct {
	Findings []finding.Finding
	// Compared counts the bundles that were compared with a current CA.
	Compared int
	// DatesOnly lists those for whose server no current CA was given.
	DatesOnly []string
}

// ErrUnknownServer means that a current CA in plain PEM could belong to either server.
var ErrUnknownServer = errors.New("cannot tell whether this CA signs for the API server or for Ignition (port 22623), and the two must not be compared")

// CheckFiles judges what new nodes are given against the current CAs.
func CheckFiles(files, authorities []File, now time.Time) (Result, error) {
	current, err := currentByServer(files, authorities)
	if err != nil {
		return Result{}, err
	}
	var result Result
	for _, file := range files {
		for _, bundle := range file.Bundles {
			if bundle.Signs == "" {
				bundle.Signs = API // Nodes keep only that one as a plain file.
			}
			about := subjectIn(file, bundle)
			result.Findings = append(result.Findings, about.judge(current[bundle.Signs], now)...)
			if len(current[bundle.Signs]) > 0 {
				result.Compared++
			} else {
				result.DatesOnly = append(result.DatesOnly, "the "+bundle.Signs.title()+" in "+about.resource.Name)
			}
		}
	}
	return result, nil
}

func subjectIn(file File, bundle Bundle) subject {
	about := subject{
		Bundle: bundle, resource: finding.Resource{Type: "file", ID: file.Name, Name: file.Name},
		renew: "Make a new bootstrap kubeconfig or user-data Secret with the current CA",
	}
	if len(bundle.Place) > 0 {
		about.evidence = []string{"found in: " + strings.Join(bundle.Place, ", ")}
		if len(file.Bundles) > 1 {
			about.resource.Name += " (" + bundle.Place[0] + ")"
		}
	}
	return about
}

func currentByServer(files, authorities []File) (map[Server]certificates, error) {
	current := map[Server]certificates{}
	for _, authority := range authorities {
		for _, bundle := range authority.Bundles {
			servers := serversOf(bundle, files)
			if len(servers) == 0 {
				return nil, fmt.Errorf("%s: %w", authority.Name, ErrUnknownServer)
			}
			for _, server := range servers {
				current[server] = append(current[server], bundle.Certificates...)
			}
		}
	}
	return current, nil
}

var (
	ignitionSigner = regexp.MustCompile(`machine-config-server|ignition`)
	apiSigner      = regexp.MustCompile(`kube|apiserver`)
)

// serversOf says which servers a current CA is for. Plain PEM does not say, so it is told by its
// kinship to the embedded CAs, or else by the names that installers give their signers.
func serversOf(authority Bundle, files []File) (servers []Server) {
	if authority.Signs != "" {
		return []Server{authority.Signs}
	}
	anyForAPI := false
	for _, file := range files {
		for _, embedded := range file.Bundles {
			server := cmp.Or(embedded.Signs, API)
			anyForAPI = anyForAPI || server == API
			if !slices.Contains(servers, server) && related(embedded.Certificates, authority.Certificates) {
				servers = append(servers, server)
			}
		}
	}
	isNamed := func(matches func(string) bool) bool {
		return slices.ContainsFunc(authority.Certificates, func(c *x509.Certificate) bool { return matches(strings.ToLower(c.Subject.CommonName)) })
	}
	switch {
	case len(servers) > 0:
		return servers
	case isNamed(ignitionSigner.MatchString):
		return []Server{Ignition}
	// The installer's root-ca signs for Ignition, and HyperShift's for the API server.
	case isNamed(apiSigner.MatchString), anyForAPI && !isNamed(func(name string) bool { return name == "root-ca" }):
		return []Server{API}
	}
	return nil
}

func related(embedded, current certificates) bool {
	return slices.ContainsFunc(embedded, func(one *x509.Certificate) bool {
		return len(trustedBy(one, current)) > 0 || slices.ContainsFunc(current, func(other *x509.Certificate) bool { return sameName(one, other) })
	})
}
