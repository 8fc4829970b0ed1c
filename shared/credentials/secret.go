package credentials

import (
	"encoding/base64"
	"regexp"
	"strings"

	"github.com/clustersweep/clustersweep/shared/yamlin"
)

// Secret is the little that is kept of a Kubernetes Secret.
type Secret struct {
	Name Name
	// Source is its file and line.
	Source string
	// NamesRole is set if its AWS credentials have a role_arn line. Role is zero unless that holds a role's ARN.
	NamesRole bool
	Role      Role
}

// Role is an IAM role's ARN, and its parts.
type Role struct{ ARN, Account, Name string }

var (
	roleLine = regexp.MustCompile(`(?m)^[ \t]*role_arn[ \t]*[=:][ \t]*["']?([^\s"']*)`)
	roleARN  = regexp.MustCompile(`^arn:aws[a-z-]*:iam::(\d{12}):role/(?:[!-~]*/)?([\w+=,.@-]+)$`)
)

func readSecret(object yamlin.Node, source string) Secret {
	secret := Secret{Name: nameIn(object.Get("metadata")), Source: source}
	profile := object.Text("stringData", "credentials")
	if decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(object.Text("data", "credentials")), "")); profile == "" && err == nil {
		profile = string(decoded)
	}
	if line := roleLine.FindStringSubmatch(profile); line != nil {
		secret.NamesRole = true
		if parts := roleARN.FindStringSubmatch(line[1]); parts != nil {
			secret.Role = Role{ARN: parts[0], Account: parts[1], Name: parts[2]}
		}
	}
	return secret
}
