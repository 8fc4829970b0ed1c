package credentials

import (
	"fmt"
	"slices"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/safetext"
)

// Input is what is compared.
type Input struct {
	Install Install
	// Payload holds the release's requests; InCluster, those that a running cluster has.
	Payload, InCluster []Request
	Secrets            []Secret
}

// Comparison is what can be told without asking the cloud.
type Comparison struct {
	Findings []finding.Finding
	// Checked counts the requests that apply, and OtherClouds those for another cloud.
	Checked, OtherClouds int
	// Skipped says of each remaining request why it does not apply.
	Skipped []string
	// Bindings are the requests that have their Secret.
	Bindings []Binding
}

// Binding is a request and the Secret that answers it.
type Binding struct {
	Request Request
	Secret  Secret
}

// Compare finds the requests that lack their Secret, and those that the payload lacks.
func Compare(in Input) Comparison {
	var result Comparison
	secrets, strays := in.indexSecrets()
	for _, request := range result.applicable(in) {
		result.Checked++
		if secret, made := secrets[request.Secret]; made {
			result.Bindings = append(result.Bindings, Binding{request, secret})
		} else if astray := strays[request.Secret.Name]; len(astray) > 0 {
			result.Findings = append(result.Findings, wrongNamespace(request, astray))
		} else {
			result.Findings = append(result.Findings, missingSecret(request))
		}
	}
	return result
}

// indexSecrets lists all Secrets by their full name, and by name alone those that no request claims.
func (in Input) indexSecrets() (secrets map[Name]Secret, strays map[string][]Secret) {
	claimed := map[Name]bool{}
	for _, request := range slices.Concat(in.Payload, in.InCluster) {
		claimed[request.Secret] = true
	}
	secrets, strays = map[Name]Secret{}, map[string][]Secret{}
	for _, secret := range in.Secrets {
		if _, repeated := secrets[secret.Name]; !repeated && !claimed[secret.Name] {
			strays[secret.Name.Name] = append(strays[secret.Name.Name], secret)
		}
		secrets[secret.Name] = secret
	}
	return secrets, strays
}

// applicable picks the requests that the cluster makes, each once. What a running cluster has applies whatever its annotations say.
func (c *Comparison) applicable(in Input) (requests []Request) {
	taken, listed := map[[2]Name]bool{}, map[Name]bool{}
	take := func(request Request) (first bool) {
		key := [2]Name{request.Name, request.Secret}
		if first = !taken[key]; first {
			taken[key], requests = true, append(requests, request)
		}
		return first
	}
	for _, request := range in.Payload {
		reason := in.Install.leavesOut(request)
		if parameter := parameterReference.FindString(request.Secret.String() + string(request.Cloud)); parameter != "" {
			reason = "its Template gives " + parameter + " no value; run it through oc process first"
		} else if request.Cloud != in.Install.cloud() {
			c.OtherClouds++
			continue
		}
		if listed[request.Secret] = true; reason == "" {
			take(request)
		} else {
			c.Skipped = append(c.Skipped, fmt.Sprintf("%s (%s): %s", request.Name.Name, request.Source, reason))
		}
	}
	for _, request := range in.InCluster {
		if request.Cloud == in.Install.cloud() && take(request) && !listed[request.Secret] {
			c.Findings = append(c.Findings, unlisted(request))
		}
	}
	return requests
}

func missingSecret(request Request) finding.Finding {
	fix := "Make the Secret " + request.Secret.String() + " and add it to the install's manifests."
	if request.Cloud == AWS {
		fix += " With the request in DIR, this writes it and its role: " +
			"`ccoctl aws create-iam-roles --credentials-requests-dir DIR --name NAME --region REGION --identity-provider-arn ARN`"
	}
	return request.finding(finding.CredentialsMissingSecret,
		"There is no Secret "+request.Secret.String()+", so the operator that asks for it cannot start.", fix)
}

func wrongNamespace(request Request, astray []Secret) finding.Finding {
	place := "is in the namespace " + astray[0].Name.Namespace
	if astray[0].Name.Namespace == "" {
		place = "has no namespace"
	}
	var evidence []string
	for _, secret := range astray {
		evidence = append(evidence, "no request asks for the Secret "+secret.Name.String()+" in "+secret.Source)
	}
	return request.finding(finding.CredentialsWrongNamespace,
		fmt.Sprintf("The Secret %s %s, but its operator looks for it in %s.", request.Secret.Name, place, request.Secret.Namespace),
		fmt.Sprintf("Set metadata.namespace to %s in %s.", request.Secret.Namespace, astray[0].Source), evidence...)
}

func unlisted(request Request) finding.Finding {
	export := safetext.Command("oc", "get", "credentialsrequest", request.Name.Name, "--namespace", request.Name.Namespace, "--output", "yaml")
	return request.finding(finding.CredentialsUnlistedRequest,
		"The cluster has this request and the release payload does not, so an install made from the payload lacks the Secret "+request.Secret.String()+".",
		"Save it beside the extracted requests, then make the Secrets again: "+safetext.Inline(export))
}
