package credentials

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/yamlin"
)

const (
	assumeAction   = "sts:AssumeRoleWithWebIdentity"
	providerMarker = ":oidc-provider/"
)

// RoleNotFound is the finding for a Secret whose role does not exist. actualARN is that of a role of the same name, if there is one.
func (b Binding) RoleNotFound(actualARN string) finding.Finding {
	summary := "The Secret " + b.Secret.Name.String() + " names the role " + b.Secret.Role.ARN + ", which does not exist."
	fix := "Create the role (ccoctl aws create-iam-roles), or correct role_arn in the Secret."
	if b.Secret.Role.ARN == "" {
		summary = "The role_arn in the Secret " + b.Secret.Name.String() + " is not the ARN of a role."
	} else if actualARN != "" {
		fix = "Set role_arn in the Secret to " + actualARN + ", which has that name."
	}
	return b.finding(finding.CredentialsRoleNotFound, summary, fix)
}

func (b Binding) finding(code finding.Code, summary, fix string, evidence ...string) finding.Finding {
	found := b.Request.finding(code, summary, fix, append([]string{"the Secret is in " + b.Secret.Source}, evidence...)...)
	found.Account = b.Secret.Role.Account
	return found
}

// CheckTrust finds the request's service accounts that the role's trust policy keeps out.
// If the cluster's issuer is known, only its provider counts.
func (b Binding) CheckTrust(policy, issuer string) ([]finding.Finding, error) {
	documents, err := yamlin.Documents([]byte(policy))
	if err != nil || len(documents) != 1 {
		return nil, errors.New("the trust policy is not a JSON document")
	}
	statements, issuer := documents[0].List("Statement"), strings.TrimSuffix(strings.TrimPrefix(issuer, "https://"), "/")
	trusted := providersIn(statements)
	candidates := trusted
	if issuer != "" {
		candidates = []string{issuer}
	}
	var refused []string
	for _, account := range b.Request.ServiceAccounts {
		subject := "system:serviceaccount:" + b.Request.Secret.Namespace + ":" + account
		if !slices.ContainsFunc(candidates, func(provider string) bool { return admits(statements, provider, subject) }) {
			refused = append(refused, subject)
		}
	}
	if len(refused) == 0 {
		return nil, nil
	}
	return []finding.Finding{b.wrongTrust(refused, trusted, issuer)}, nil
}

func (b Binding) wrongTrust(refused, trusted []string, issuer string) finding.Finding {
	provider, evidence := "PROVIDER", []string{"the role trusts no OIDC provider"}
	if len(trusted) > 0 {
		provider, evidence = trusted[0], []string{"the role trusts the provider " + strings.Join(trusted, ", ")}
	}
	if issuer != "" {
		provider, evidence = issuer, append(evidence, "the cluster's issuer is "+issuer)
	}
	account, _, _ := strings.Cut(b.Secret.Role.ARN, ":role/")
	statement := Statement{
		Effect: "Allow", Principal: map[string]string{"Federated": account + providerMarker + provider},
		Action: []string{assumeAction}, Condition: Condition{"StringEquals": {provider + ":sub": refused}},
	}
	return b.finding(finding.CredentialsWrongTrust,
		fmt.Sprintf("The role %s does not trust %s.", b.Secret.Role.Name, strings.Join(refused, ", ")),
		"Add this statement to its trust policy, and remove any that denies it: `"+compactJSON(statement)+"`", evidence...)
}

func providersIn(statements []yamlin.Node) (providers []string) {
	for _, statement := range statements {
		for _, principal := range statement.Texts("Principal", "Federated") {
			if _, provider, isOIDC := strings.Cut(principal, providerMarker); isOIDC && !slices.Contains(providers, provider) {
				providers = append(providers, provider)
			}
		}
	}
	return providers
}

// admits reports whether a token of the provider with that subject may assume the role. Conditions on anything
// but the subject cannot be judged here, and are read in the role's favour.
func admits(statements []yamlin.Node, provider, subject string) (allowed bool) {
	for _, statement := range statements {
		coversAction := slices.ContainsFunc(statement.Texts("Action"), func(action string) bool { return like(strings.ToLower(action), strings.ToLower(assumeAction)) })
		if !coversAction || !slices.Contains(providersIn([]yamlin.Node{statement}), provider) {
			continue
		}
		holds, certain := subjectConditionsHold(statement.Get("Condition"), provider, subject)
		if statement.Text("Effect") == "Allow" {
			allowed = allowed || holds
		} else if holds && certain {
			return false
		}
	}
	return allowed
}

func subjectConditionsHold(condition yamlin.Node, provider, subject string) (holds, certain bool) {
	holds, certain = true, true
	for operator, keys := range readCondition(condition) {
		for key, values := range keys {
			if !strings.HasSuffix(strings.ToLower(key), ":sub") || !strings.Contains(operator, "String") {
				certain = false
				continue
			}
			// A token has no key of another provider, which is what a trust policy copied from another cluster asks for.
			matched := strings.EqualFold(key, provider+":sub") && slices.ContainsFunc(values, func(value string) bool {
				return value == subject || strings.Contains(operator, "Like") && like(value, subject) ||
					strings.Contains(operator, "IgnoreCase") && strings.EqualFold(value, subject)
			})
			holds = holds && matched != strings.Contains(operator, "Not")
		}
	}
	return holds, certain
}

// like matches IAM's wildcards, which are only * and ?.
func like(pattern, text string) bool {
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
	matched, err := regexp.MatchString("^"+expression+"$", text)
	return matched && err == nil
}
