// Package credentials checks that each of a cluster's CredentialsRequests has its Secret, and what the Secret's role must allow.
// Of a Secret it keeps the name and the role's ARN, and nothing else.
package credentials

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/clustersweep/clustersweep/shared/yamlin"
)

// MaxFileSize leaves room for every Secret of a large cluster in one List.
const MaxFileSize = 64 << 20

// Name is the namespace and name of a Kubernetes object.
type Name struct{ Namespace, Name string }

func (n Name) String() string { return strings.TrimPrefix(n.Namespace+"/"+n.Name, "/") }

func nameIn(node yamlin.Node) Name { return Name{node.Text("namespace"), node.Text("name")} }

// Manifests is what a set of files holds.
type Manifests struct {
	Requests []Request
	Secrets  []Secret
	// Issuer is the cluster's service account issuer, if its Authentication manifest was among them.
	Issuer string
}

// Read adds the objects of one YAML or JSON file, and passes over those of other kinds.
func (m *Manifests) Read(file string, text io.Reader) error {
	documents, err := readDocuments(text)
	for i := 0; err == nil && i < len(documents); i++ {
		err = m.add(file, documents[i], "")
	}
	if err != nil {
		return yamlin.InFile(file, err)
	}
	return nil
}

func readDocuments(text io.Reader) ([]yamlin.Node, error) {
	data, err := io.ReadAll(io.LimitReader(text, MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("larger than the limit of %d MiB", MaxFileSize>>20)
	}
	return yamlin.Documents(data)
}

// add reads one object. The items of a typed list, such as a SecretList, have only the list's kind.
func (m *Manifests) add(file string, object yamlin.Node, listKind string) error {
	if err := object.CheckIsOne(); err != nil {
		return err
	}
	source := fmt.Sprintf("%s:%d", file, object.Line)
	switch kind := cmp.Or(object.Text("kind"), listKind); {
	case kind == "CredentialsRequest":
		request, err := readRequest(object, source)
		m.Requests = append(m.Requests, request)
		return err
	case kind == "Secret":
		m.Secrets = append(m.Secrets, readSecret(object, source))
	case kind == "Authentication":
		m.Issuer = cmp.Or(object.Text("spec", "serviceAccountIssuer"), m.Issuer)
	case kind == "Template":
		fillTemplate(object)
		return m.addAll(file, object.List("objects"), "")
	case strings.HasSuffix(kind, "List"):
		return m.addAll(file, object.List("items"), strings.TrimSuffix(kind, "List"))
	case kind == "" && object.Get("spec", "secretRef").Exists() && object.Get("spec", "providerSpec").Exists():
		return yamlin.Errorf(object.Line, "this looks like a CredentialsRequest, but has no kind")
	case kind == "" && object.Kind == yaml.SequenceNode:
		return m.addAll(file, object.List(), "")
	}
	return nil
}

func (m *Manifests) addAll(file string, objects []yamlin.Node, listKind string) error {
	for _, object := range objects {
		if err := m.add(file, object, listKind); err != nil {
			return err
		}
	}
	return nil
}
