package credentials

import (
	"cmp"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/clustersweep/clustersweep/shared/yamlin"
)

var parameterReference = regexp.MustCompile(`\$\{\{\w+\}\}|\$\{\w+\}`)

// longestParameter is above any name or ARN. A longer value is of no use here, and would let a small file grow without bound.
const longestParameter = 256

// fillTemplate puts the values of an OpenShift Template's parameters into its objects. A parameter without one stays as it is.
func fillTemplate(template yamlin.Node) {
	values := map[string]string{}
	for _, parameter := range template.List("parameters") {
		if value := parameter.Text("value"); value != "" && len(value) <= longestParameter && !strings.Contains(value, "$") {
			values["${"+parameter.Text("name")+"}"], values["${{"+parameter.Text("name")+"}}"] = value, value
		}
	}
	for pending := []*yaml.Node{template.Get("objects").Node}; len(pending) > 0; pending = pending[1:] {
		node := pending[0]
		node.Value = parameterReference.ReplaceAllStringFunc(node.Value, func(reference string) string {
			return cmp.Or(values[reference], reference)
		})
		pending = append(pending, node.Content...)
	}
}
