package credentials

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clustersweep/clustersweep/shared/sorted"
)

// Question asks a policy simulator whether a role may make calls that one statement of a request describes.
type Question struct {
	// Statement is that statement's index.
	Statement int
	Actions   []string
	Resource  string
	Context   []ContextValue
}

// ContextValue is a condition key of the simulated call. Type is one of the simulator's, such as boolean.
type ContextValue struct{ Key, Type, Value string }

// standIn takes the place of whatever a wildcard or a Null condition leaves open.
const standIn = "Any"

// The simulator takes no wildcard in an action. These are the ones in releases whose expansion is known.
var actionsByWildcard = map[string][]string{
	"kms:ReEncrypt*":       {"kms:ReEncryptFrom", "kms:ReEncryptTo"},
	"kms:GenerateDataKey*": {"kms:GenerateDataKey", "kms:GenerateDataKeyWithoutPlaintext"},
}

// concrete lists the calls by which a requested action is tried. Only a policy as wide as an unknown wildcard allows its stand-in.
func concrete(action string) []string {
	if known := actionsByWildcard[action]; known != nil {
		return known
	}
	return []string{fillWildcards(action)}
}

func fillWildcards(text string) string {
	return strings.NewReplacer("*", standIn, "?", "x").Replace(text)
}

// Questions lists what to ask about the request, for a cluster in the region. skipped says which statements cannot be asked about.
func (b Binding) Questions(region string) (questions []Question, skipped []string) {
	for i, statement := range b.Request.Statements {
		contexts, err := contextsFor(statement.Condition, region)
		if err != nil {
			skipped = append(skipped, fmt.Sprintf("%s: %s was not tried, since %v", b.Request.Name.Name, strings.Join(statement.Action, ", "), err))
		}
		var actions []string
		for _, action := range statement.Action {
			actions = append(actions, concrete(action)...)
		}
		if actions = sorted.Set(actions); len(actions) == 0 {
			continue
		}
		for _, resource := range statement.Resource {
			for _, context := range contexts {
				questions = append(questions, Question{i, actions, placed(resource, b.Secret.Role.Account, region), context})
			}
		}
	}
	return questions, skipped
}

// placed narrows an ARN pattern to the cluster's account and region, to which a policy may rightly be limited.
func placed(resource, account, region string) string {
	const regionPart, accountPart, parts = 3, 4, 6
	arn := strings.SplitN(resource, ":", parts)
	if len(arn) < parts {
		return resource
	}
	if arn[regionPart] == "*" {
		arn[regionPart] = region
	}
	if arn[accountPart] == "*" {
		arn[accountPart] = account
	}
	return strings.Join(arn, ":")
}

// contextsFor lists calls that satisfy a condition: enough of them that each value that it allows is in one.
func contextsFor(condition Condition, region string) ([][]ContextValue, error) {
	// Without the region, an organization's policy that denies other regions would deny every call.
	choices := map[string][]ContextValue{"aws:RequestedRegion": {{"aws:RequestedRegion", "string", region}}}
	most := 1
	for _, operator := range slices.Sorted(maps.Keys(condition)) {
		for key, values := range condition[operator] {
			satisfying, err := satisfy(operator, key, values)
			if err != nil {
				return nil, err
			}
			if len(satisfying) > 0 && (operator != "Null" || choices[key] == nil) {
				choices[key], most = satisfying, max(most, len(satisfying))
			}
		}
	}
	contexts := make([][]ContextValue, most)
	for i := range contexts {
		for _, key := range slices.Sorted(maps.Keys(choices)) {
			contexts[i] = append(contexts[i], choices[key][i%len(choices[key])])
		}
	}
	return contexts, nil
}

// typeByOperator has the operators that the condition's own value satisfies.
var typeByOperator = map[string]string{
	"StringEquals": "string", "StringEqualsIgnoreCase": "string", "StringLike": "string", "ArnEquals": "string", "ArnLike": "string",
	"NumericEquals": "numeric", "NumericLessThanEquals": "numeric", "NumericGreaterThanEquals": "numeric", "Bool": "boolean",
}

// satisfy lists values of the key with which the operator holds. None means that it holds when the key is absent.
func satisfy(operator, key string, values []string) (satisfying []ContextValue, err error) {
	plain, list := strings.TrimSuffix(operator, "IfExists"), ""
	if _, rest, overSet := strings.Cut(plain, ":"); overSet {
		plain, list = rest, "List"
	}
	switch {
	case plain == "Null" && slices.ContainsFunc(values, func(value string) bool { return strings.EqualFold(value, "false") }):
		return []ContextValue{{key, "string", standIn}}, nil
	case plain == "Null", strings.Contains(plain, "Not"):
		return nil, nil
	case typeByOperator[plain] == "":
		return nil, fmt.Errorf("its condition %s cannot be simulated", operator)
	}
	for _, value := range values {
		if strings.HasSuffix(plain, "Like") {
			value = fillWildcards(value)
		} else if plain == "Bool" {
			value = strings.ToLower(value)
		}
		satisfying = append(satisfying, ContextValue{key, typeByOperator[plain] + list, value})
	}
	return satisfying, nil
}
