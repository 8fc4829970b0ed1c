package credentials

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const conditioned = `kind: CredentialsRequest
metadata: {name: a}
spec:
  secretRef: {name: creds, namespace: a}
  serviceAccountNames: [operator]
  providerSpec:
    kind: AWSProviderSpec
    statementEntries:
    - {effect: Allow, action: ["kms:ReEncrypt*", "ec2:Describe*"], resource: "*", policyCondition: {Bool: {"kms:Grant": true}}}
    - {effect: Deny, action: ["ec2:DeleteVpc"], resource: "*"}
    - effect: Allow
      action: ["ec2:CreateTags"]
      resource: "arn:aws:ec2:*:*:subnet/*"
      policyCondition:
        "Null": {present: "false", absent: "true"}
        StringEquals: {"ec2:CreateAction": [One, Two]}
    - {effect: Allow, action: ["s3:GetObject"], resource: "*", policyCondition: {DateLessThan: {"aws:CurrentTime": "2030"}}}
---
`

func binding(t *testing.T) Binding {
	t.Helper()
	return Binding{read(t, conditioned).Requests[0], Secret{Role: Role{"arn:aws:iam::111122223333:role/r", "111122223333", "r"}}}
}

func TestConditionsArePassedToTheSimulator(t *testing.T) {
	region, present := ContextValue{"aws:RequestedRegion", "string", "eu-west-1"}, ContextValue{"present", "string", standIn}
	const subnets = "arn:aws:ec2:eu-west-1:111122223333:subnet/*"
	questions, skipped := binding(t).Questions("eu-west-1")
	assert.Equal(t, []Question{
		{0, []string{"ec2:DescribeAny", "kms:ReEncryptFrom", "kms:ReEncryptTo"}, "*", []ContextValue{region, {"kms:Grant", "boolean", "true"}}},
		{1, []string{"ec2:CreateTags"}, subnets, []ContextValue{region, {"ec2:CreateAction", "string", "One"}, present}},
		{1, []string{"ec2:CreateTags"}, subnets, []ContextValue{region, {"ec2:CreateAction", "string", "Two"}, present}},
	}, questions)
	assert.Equal(t, []string{"a: s3:GetObject was not tried, since its condition DateLessThan cannot be simulated"}, skipped)
}

func TestTheFixIsTheStatementToAdd(t *testing.T) {
	found := binding(t).MissingPermission([]Refusal{{0, "kms:ReEncryptTo", NotAllowed}, {1, "ec2:CreateTags", Organization}})
	assert.Contains(t, found.Fix, "`"+`{"Effect":"Allow","Action":["kms:ReEncrypt*"],"Resource":["*"],"Condition":{"Bool":{"kms:Grant":["true"]}}}`+"`")
	assert.Contains(t, found.Fix, "ec2:CreateTags lifted (not allowed by the organization's")
}

func TestTrust(t *testing.T) {
	const subject = `"system:serviceaccount:a:operator"`
	allow := func(condition string) string {
		return `{"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity", "Condition": {` + condition + `},
			"Principal": {"Federated": "arn:aws:iam::111122223333:oidc-provider/oidc.example.com/x"}}`
	}
	exact := allow(`"StringEquals": {"oidc.example.com/x:sub": ["other", ` + subject + `], "oidc.example.com/x:aud": "openshift"}`)
	for name, test := range map[string]struct {
		statements, issuer string
		trusts             bool
	}{
		"by name":                 {exact, "", true},
		"the cluster's issuer":    {exact, "https://oidc.example.com/x/", true},
		"another issuer":          {exact, "https://oidc.example.com/y", false},
		"any subject":             {allow(""), "", true},
		"a wildcard":              {allow(`"ForAnyValue:StringLike": {"oidc.example.com/x:sub": "system:serviceaccount:a:*"}`), "", true},
		"a wildcard under Equals": {allow(`"StringEquals": {"oidc.example.com/x:sub": "system:serviceaccount:a:*"}`), "", false},
		"another namespace":       {strings.ReplaceAll(exact, ":a:", ":b:"), "", false},
		"another provider's key":  {allow(`"StringEquals": {"old.example.com:sub": ` + subject + `}`), "", false},
		"another action":          {strings.ReplaceAll(exact, "WithWebIdentity", ""), "", false},
		"denied":                  {"[" + exact + "," + strings.ReplaceAll(allow(""), "Allow", "Deny") + "]", "", false},
		"others denied":           {"[" + exact + "," + strings.ReplaceAll(allow(`"StringNotEquals": {"oidc.example.com/x:sub": `+subject+`}`), "Allow", "Deny") + "]", "", true},
		"only EC2":                {`{"Effect": "Allow", "Action": "sts:*", "Principal": {"Service": "ec2.amazonaws.com"}}`, "", false},
	} {
		findings, err := binding(t).CheckTrust(`{"Statement": `+test.statements+`}`, test.issuer)
		require.NoError(t, err, name)
		require.Equal(t, test.trusts, len(findings) == 0, name)
		if !test.trusts {
			mended, err := binding(t).CheckTrust(`{"Statement": `+strings.Split(findings[0].Fix, "`")[1]+`}`, test.issuer)
			require.NoError(t, err, name)
			assert.Empty(t, mended, "the fix for %s must work", name)
		}
	}
}
