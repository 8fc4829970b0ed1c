package sandbox

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

const (
	mostFilterValues   = 200
	longestFilterValue = 255
)

// query is what EC2's Describe operations have in common.
type query struct {
	filters []types.Filter
	// fields are the filters that the operation knows, besides those on tags.
	fields fieldTable
	// ids name the only resources wanted; notFound is the error if one of them is missing.
	ids      []string
	notFound string
	token    *string
	size     *int32
	// limits are ec2Limits unless set.
	limits  limits
	managed *bool
}

type fieldTable map[string]func(*Resource) []string

func idField(r *Resource) []string   { return []string{r.ID} }
func nameField(r *Resource) []string { return []string{r.Name} }
func vpcField(r *Resource) []string  { return []string{r.VPC()} }

func stateField(usual string) func(*Resource) []string {
	return func(r *Resource) []string { return []string{cmp.Or(r.State, usual)} }
}

func (v view) search(all []*Resource, q query) ([]*Resource, *string, error) {
	if err := q.check(); err != nil {
		return nil, nil, err
	}
	visible := where(all, func(r *Resource) bool { return !r.Managed || aws.ToBool(q.managed) })
	if len(q.ids) == 0 {
		return page(v, where(visible, q.matches), q.token, q.size, cmp.Or(q.limits, ec2Limits))
	}
	var named []*Resource
	for _, id := range q.ids {
		i := slices.IndexFunc(visible, func(r *Resource) bool { return r.ID == id })
		if i < 0 {
			return nil, nil, Error(q.notFound, "The ID '%s' does not exist", id)
		}
		named = append(named, visible[i])
	}
	return where(named, q.matches), nil, nil
}

func (q query) check() error {
	if len(q.ids) > 0 && q.size != nil {
		return Error("InvalidParameterCombination", "Ids cannot be used with the parameter maxResults")
	}
	values := 0
	for _, filter := range q.filters {
		name := aws.ToString(filter.Name)
		tooLong := slices.ContainsFunc(filter.Values, func(value string) bool { return len(value) > longestFilterValue })
		if q.field(name) == nil || len(filter.Values) == 0 || tooLong {
			return Error("InvalidParameterValue", "The filter '%s' is invalid", name)
		}
		values += len(filter.Values)
	}
	if values > mostFilterValues {
		return Error("FilterLimitExceeded", "The maximum number of filter values specified on a single call is %d", mostFilterValues)
	}
	return nil
}

func (q query) field(name string) func(*Resource) []string {
	if name == "tag-key" {
		return func(r *Resource) []string { return r.Tags.keys() }
	}
	key, onTag := strings.CutPrefix(name, "tag:")
	if !onTag {
		return q.fields[name]
	}
	return func(r *Resource) []string {
		if value, tagged := r.Tags[key]; tagged {
			return []string{value}
		}
		return nil
	}
}

func (q query) matches(r *Resource) bool {
	for _, filter := range q.filters {
		wanted := func(value string) bool {
			return slices.ContainsFunc(filter.Values, func(pattern string) bool { return wildcardMatch(pattern, value) })
		}
		if !slices.ContainsFunc(q.field(*filter.Name)(r), wanted) {
			return false
		}
	}
	return true
}

// wildcardMatch follows EC2: case counts, * is any run, ? is one character or none, and a backslash escapes.
func wildcardMatch(pattern, text string) bool {
	for ; pattern != ""; pattern, text = pattern[1:], text[1:] {
		switch wildcard := pattern[0]; {
		case wildcard == '*':
			return pattern == "*" || wildcardMatch(pattern[1:], text) || text != "" && wildcardMatch(pattern, text[1:])
		case wildcard == '?':
			return wildcardMatch(pattern[1:], text) || text != "" && wildcardMatch(pattern[1:], text[1:])
		case wildcard == '\\' && len(pattern) > 1:
			pattern = pattern[1:]
		}
		if text == "" || text[0] != pattern[0] {
			return false
		}
	}
	return text == ""
}
