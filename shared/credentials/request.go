package credentials

import (
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/yamlin"
)

// Request is a CredentialsRequest.
type Request struct {
	Name Name
	// Source is its file and line.
	Source          string
	Annotations     map[string]string
	Cloud           Cloud
	Secret          Name
	ServiceAccounts []string
	// Statements are those of an AWS request that allow something.
	Statements []Statement
}

// Statement is an IAM policy statement that allows actions, in the form in which IAM takes it.
type Statement struct {
	Effect    string
	Principal map[string]string `json:",omitempty"`
	Action    []string
	Resource  []string  `json:",omitempty"`
	Condition Condition `json:",omitempty"`
}

// Condition holds values by operator and key.
type Condition map[string]map[string][]string

// Cloud is a provider's name as an install config has it.
type Cloud string

// AWS is the cloud whose roles can be checked.
const AWS Cloud = "aws"

// Clouds lists the providers that requests are made for.
func Clouds() []Cloud {
	return []Cloud{AWS, "alibabacloud", "azure", "gcp", "ibmcloud", "kubevirt", "nutanix", "openstack", "ovirt", "powervs", "vsphere"}
}

func cloudOf(providerKind string) Cloud {
	if providerKind == "IBMCloudPowerVSProviderSpec" {
		return "powervs"
	}
	if parameterReference.MatchString(providerKind) {
		return Cloud(providerKind)
	}
	return Cloud(strings.TrimSuffix(strings.ToLower(providerKind), "providerspec"))
}

func readRequest(object yamlin.Node, source string) (Request, error) {
	spec := object.Get("spec")
	request := Request{
		Name: nameIn(object.Get("metadata")), Source: source, Annotations: map[string]string{},
		Cloud: cloudOf(spec.Text("providerSpec", "kind")), Secret: nameIn(spec.Get("secretRef")),
		ServiceAccounts: spec.Texts("serviceAccountNames"),
	}
	for _, path := range []string{"metadata.name", "spec.secretRef.name", "spec.secretRef.namespace", "spec.providerSpec.kind"} {
		if field := object.Get(strings.Split(path, ".")...); field.Text() == "" {
			return request, yamlin.Errorf(field.Line, "the CredentialsRequest has no %s", path)
		}
	}
	if kind := spec.Get("providerSpec", "kind"); !strings.HasSuffix(kind.Text(), "ProviderSpec") && !parameterReference.MatchString(kind.Text()) {
		return request, yamlin.Errorf(kind.Line, "spec.providerSpec.kind is not that of a provider, such as AWSProviderSpec")
	}
	for key, value := range object.Get("metadata", "annotations").Pairs() {
		if strings.Contains(key, "openshift.io/") {
			request.Annotations[key] = value.Text()
		}
	}
	for _, entry := range spec.List("providerSpec", "statementEntries") {
		if !strings.EqualFold(entry.Text("effect"), "Deny") {
			request.Statements = append(request.Statements, readStatement(entry))
		}
	}
	return request, nil
}

func readStatement(entry yamlin.Node) Statement {
	statement := Statement{Effect: "Allow", Action: entry.Texts("action"), Resource: entry.Texts("resource")}
	if len(statement.Resource) == 0 {
		statement.Resource = []string{"*"}
	}
	statement.Condition = readCondition(entry.Get("policyCondition"))
	return statement
}

func readCondition(node yamlin.Node) Condition {
	condition := Condition{}
	for operator, keys := range node.Pairs() {
		condition[operator] = map[string][]string{}
		for key, values := range keys.Pairs() {
			condition[operator][key] = values.Texts()
		}
	}
	return condition
}

func (r Request) finding(code finding.Code, summary, fix string, evidence ...string) finding.Finding {
	subject := finding.Resource{Type: "credentials-request", ID: r.Name.String(), Name: r.Name.Name}
	found := finding.New(code, subject, summary, append([]string{"the request is in " + r.Source}, evidence...)...)
	found.Fix = fix
	return found
}
