package credentials

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/sorted"
)

// Obstacle is what keeps a role from a call.
type Obstacle string

// The obstacles. Adding a statement to the role removes only the first.
const (
	NotAllowed   Obstacle = "not allowed by the role's policies"
	Denied       Obstacle = "denied by a statement in the role's policies or boundary"
	Boundary     Obstacle = "outside the role's permissions boundary"
	Organization Obstacle = "not allowed by the organization's service control policies"
)

// Refusal is a call of a Question that the simulator did not allow.
type Refusal struct {
	Statement int
	Action    string
	Obstacle  Obstacle
}

const actionsNamed = 3

// MissingPermission sums up the refusals, of which there must be one, as a finding whose fix is the statements to add.
func (b Binding) MissingPermission(refusals []Refusal) finding.Finding {
	var additions []Statement
	byObstacle := map[Obstacle][]string{}
	for i, statement := range b.Request.Statements {
		requested := statement.Action
		statement.Action = nil
		for _, action := range requested {
			at := slices.IndexFunc(refusals, func(r Refusal) bool { return r.Statement == i && slices.Contains(concrete(action), r.Action) })
			if at < 0 {
				continue
			}
			obstacle := refusals[at].Obstacle
			byObstacle[obstacle] = append(byObstacle[obstacle], action)
			if obstacle == NotAllowed {
				statement.Action = append(statement.Action, action)
			}
		}
		if len(statement.Action) > 0 {
			additions = append(additions, statement)
		}
	}
	var missing, evidence, fixes []string
	for _, obstacle := range []Obstacle{Organization, Boundary, Denied, NotAllowed} {
		actions := sorted.Set(byObstacle[obstacle])
		if len(actions) == 0 {
			continue
		}
		missing, evidence = append(missing, actions...), append(evidence, string(obstacle)+": "+strings.Join(actions, ", "))
		if obstacle == NotAllowed {
			fixes = append(fixes, addToPolicy(additions...))
		} else {
			fixes = append(fixes, fmt.Sprintf("Have the limit on %s lifted (%s); a new statement cannot override it.", prose.Some(actions, actionsNamed), obstacle))
		}
	}
	summary := fmt.Sprintf("The role %s may not call %s, which the request asks for.", b.Secret.Role.Name, prose.Some(missing, actionsNamed))
	return b.finding(finding.CredentialsMissingPermission, summary, strings.Join(fixes, " "), evidence...)
}

func addToPolicy(statements ...Statement) string {
	written := make([]string, len(statements))
	for i, statement := range statements {
		written[i] = compactJSON(statement)
	}
	return "Add to its policy's statements: `" + strings.Join(written, ",") + "`"
}

// compactJSON writes a statement. Being made of strings, that cannot fail.
func compactJSON(statement Statement) string {
	text, err := json.Marshal(statement)
	if err != nil {
		return err.Error()
	}
	return string(text)
}
