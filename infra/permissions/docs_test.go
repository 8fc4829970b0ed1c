package permissions_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/infra/permissions"
	"github.com/clustersweep/clustersweep/shared/deployment"
	"github.com/clustersweep/clustersweep/shared/settings"
)

const (
	page   = "../../docs/permissions.md"
	marker = "<!-- Generated from here on: go test ./infra/permissions -update -->\n"
)

var update = flag.Bool("update", false, "rewrite the generated part of "+page)

func TestThePageIsUpToDate(t *testing.T) {
	current, err := os.ReadFile(page)
	require.NoError(t, err)
	introduction, _, found := strings.Cut(string(current), marker)
	require.True(t, found, "%s lacks the line %s", page, marker)

	want := introduction + marker + functionRoles() + changes() + people(t)
	if *update {
		require.NoError(t, os.WriteFile(page, []byte(want), 0o600))
		return
	}
	require.Equal(t, want, string(current), "run go test ./infra/permissions -update")
}

func functionRoles() string {
	resources := permissions.Resources{
		Partition: "PARTITION", Region: "REGION", Account: "ACCOUNT", Logs: "its log group", Queue: "its queue",
		DeadLetters: "its dead-letter queue", WorkQueue: "remediate's queue", Table: "the ledger", Bus: "the home bus", Key: "the alerts' key",
		Topics: []string{"the topics"}, Organization: "ORGANIZATION", ReadRole: "STACK-read", ChangeRole: "STACK-change", SecurityHub: true,
	}
	functions := []string{
		deployment.ProfileCreated, deployment.ClusterDestroyed, deployment.GroupChanged, deployment.LaunchFailed,
		deployment.AccessDenied, deployment.Schedule, deployment.Remediate,
	}
	// A statement that several functions have is shown once.
	var rows []string
	holders := map[string][]string{}
	for _, function := range functions {
		for _, statement := range permissions.Function(function, resources) {
			text := row(statement)
			if holders[text] == nil {
				rows = append(rows, text)
			}
			holders[text] = append(holders[text], function)
		}
	}
	text := "\n## The functions, in every mode\n\n| Function | Actions | On | Why |\n|---|---|---|---|\n"
	for _, r := range rows {
		who := strings.Join(holders[r], ", ")
		if len(holders[r]) == len(functions) {
			who = "all"
		}
		text += "| " + who + " " + r
	}
	return text
}

func changes() string {
	text := "\n## Changes, in enforce mode\n\n| Effect | Actions | On | Why |\n|---|---|---|---|\n"
	for _, statement := range permissions.Change(permissions.Changes{
		Partition: "PARTITION", Account: "ACCOUNT", Codes: settings.ChangingCodes(), OwnRoles: []string{"the stacks' roles"},
	}) {
		text += "| " + string(statement.Effect) + " " + row(statement)
	}
	return text
}

func row(s permissions.Statement) string {
	var on []string
	for _, resource := range s.Resource {
		if strings.ContainsAny(resource, ":*-") && !strings.Contains(resource, " ") {
			resource = "`" + resource[strings.LastIndex(resource, ":")+1:] + "`"
		}
		on = append(on, resource)
	}
	for _, operator := range slices.Sorted(maps.Keys(s.Condition)) {
		for _, key := range slices.Sorted(maps.Keys(s.Condition[operator])) {
			test := "is " + strings.Join(s.Condition[operator][key], " or ")
			if operator == "Null" {
				test = "is set"
			}
			on = append(on, "if `"+key+"` "+test)
		}
	}
	return fmt.Sprintf("| `%s` | %s | %s |\n", strings.Join(s.Action, "`, `"), strings.Join(on, ", "), s.Why)
}

func people(t *testing.T) string {
	text := "\n## Policies for a person\n"
	for _, section := range []struct {
		title  string
		policy permissions.Policy
	}{
		{"`scan`, `explain`, `diagnose`, `check credentials`", permissions.Scan()},
		{"`clean` and `destroyed`, besides the above", permissions.Clean("aws")},
		{"`undo`, besides both of the above", permissions.Undo()},
		{"`--stack`, `status`, `pause`, `dead-letters`, `doctor`", permissions.Operate("aws", "clustersweep")},
		{"`--accounts`", permissions.Accounts("aws", "clustersweep-read")},
	} {
		var statements []string
		for _, statement := range section.policy {
			encoded, err := json.Marshal(statement)
			require.NoError(t, err)
			statements = append(statements, wrapped(strings.NewReplacer(`,"`, `, "`, `":`, `": `).Replace(string(encoded))))
		}
		text += fmt.Sprintf("\n### %s\n\n```json\n{\"Version\": \"2012-10-17\", \"Statement\": [\n%s\n]}\n```\n", section.title, strings.Join(statements, ",\n"))
	}
	return text
}

func wrapped(text string) string {
	const width = 110
	lines := []string{" "}
	for word := range strings.FieldsSeq(text) {
		if len(lines[len(lines)-1])+len(word) >= width {
			lines = append(lines, "  ")
		}
		lines[len(lines)-1] += " " + word
	}
	return strings.Join(lines, "\n")
}
