package settings

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/settings/starter"
)

// The generator lives in a test, which keeps its library out of every binary.
var update = flag.Bool("update", false, "rewrite the JSON Schema and the manual's table of settings")

func keepCurrent(t *testing.T, path string, generate func(old string) string) {
	t.Helper()
	old, err := os.ReadFile(path)
	require.NoError(t, err)
	if current := generate(string(old)); *update {
		require.NoError(t, os.WriteFile(path, []byte(current), 0o644))
	} else {
		assert.Equal(t, current, string(old), "run: go test ./shared/settings -update")
	}
}

// setting is a field of Settings, at any depth.
type setting struct {
	path   string
	schema *jsonschema.Schema
}

func generateSchema(t *testing.T) (root *jsonschema.Schema, all []setting) {
	t.Helper()
	reflector := jsonschema.Reflector{
		FieldNameTag: "yaml", Anonymous: true, DoNotReference: true, RequiredFromJSONSchemaTags: true,
		Mapper: func(t reflect.Type) *jsonschema.Schema {
			switch t {
			case reflect.TypeFor[time.Duration]():
				return &jsonschema.Schema{Examples: []any{"30m", "2h", "1d"}, AnyOf: []*jsonschema.Schema{{Type: "string"}, {Const: 0}}}
			case reflect.TypeFor[time.Time](), reflect.TypeFor[netip.Prefix]():
				return &jsonschema.Schema{Type: "string"}
			}
			return nil
		},
	}
	require.NoError(t, reflector.AddGoComments(reflect.TypeFor[Settings]().PkgPath(), "."))
	root = reflector.Reflect(&Settings{})
	root.Title, root.Description = FileName, ""
	all = annotate(root, reflect.ValueOf(*Default()), "", "")
	// A file or a section of nothing but comments is null.
	root.Type, root.Extras = "", map[string]any{"type": []string{"object", "null"}}
	return root, all
}

// annotate adds what the struct tags and the defaults say, which the library does not know of.
func annotate(schema *jsonschema.Schema, value reflect.Value, path string, tag reflect.StructTag) (all []setting) {
	element := func() reflect.Value { return reflect.Zero(value.Type().Elem()) }
	switch {
	case isSingleValue(value.Type()):
		constrain(schema, tag.Get("is"))
		if least, most, bounded := strings.Cut(tag.Get("range"), "-"); bounded {
			schema.Minimum, schema.Maximum = json.Number(least), json.Number(most)
		}
	case value.Kind() == reflect.Pointer:
		return annotate(schema, element(), path, tag)
	case value.Kind() == reflect.Slice:
		return annotate(schema.Items, element(), path+"[]", tag)
	case value.Kind() == reflect.Map:
		if tag.Get("keys") == "code" {
			schema.PropertyNames = &jsonschema.Schema{}
			constrain(schema.PropertyNames, "code")
		}
		return annotate(schema.AdditionalProperties, element(), path+".ID", tag)
	default:
		for field, inner := range value.Fields() {
			key := field.Tag.Get("yaml")
			property, below := schema.Properties.Value(key), strings.TrimPrefix(path+"."+key, ".")
			if field.Tag.Get("required") != "" {
				schema.Required = append(schema.Required, key)
				property.Description += " Required."
			}
			if duration, ok := inner.Interface().(time.Duration); ok {
				property.Default = strings.TrimSuffix(duration.String(), "0m0s")
			} else if inner.Kind() == reflect.Bool || inner.Kind() != reflect.Struct && !inner.IsZero() {
				property.Default = inner.Interface()
			}
			all = append(append(all, setting{below, property}), annotate(property, inner, below, field.Tag)...)
		}
	}
	return all
}

func constrain(schema *jsonschema.Schema, format string) {
	switch format {
	case "mode":
		schema.Enum = []any{Off, Report, Enforce}
	case "code":
		var codes []any
		for _, code := range finding.Codes() {
			codes = append(codes, code)
		}
		schema.AnyOf = []*jsonschema.Schema{{Enum: codes}, {Pattern: `[*?\[]`}}
	case "region":
		schema.Pattern = regionShape.String()
	case "account", "tag-value":
		schema.Type, schema.AnyOf = "", []*jsonschema.Schema{{Type: "string"}, {Type: "integer"}}
	case "schedule":
		schema.Examples = []any{"rate(6 hours)", "cron(0 3 * * ? *)"}
	}
}

func TestTheSchemaIsCurrent(t *testing.T) {
	schema, _ := generateSchema(t)
	text, err := json.MarshalIndent(schema, "", "  ")
	require.NoError(t, err)
	keepCurrent(t, "starter/"+starter.SchemaFileName, func(string) string { return string(text) + "\n" })
}

func TestTheManualsTableIsCurrent(t *testing.T) {
	_, all := generateSchema(t)
	table := "| Setting | Default | Meaning |\n|---|---|---|\n"
	for _, one := range all {
		require.NotEmpty(t, one.schema.Description, "%s needs a comment", one.path)
		preset := ""
		if one.schema.Default != nil {
			preset = "`" + strings.ReplaceAll(fmt.Sprint(one.schema.Default), " ", ", ") + "`"
		}
		table += fmt.Sprintf("| `%s` | %s | %s |\n", one.path, preset, strings.ReplaceAll(one.schema.Description, "\n", " "))
	}
	keepCurrent(t, "../../docs/settings.md", func(old string) string {
		before, _, found := strings.Cut(old, "| Setting | Default |")
		require.True(t, found)
		return before + table
	})
}

func TestTheStarterSetsNothingAndShowsEverything(t *testing.T) {
	assert.Equal(t, Default(), parse(t, string(starter.Settings)))
	assert.Contains(t, string(starter.Settings), "$schema="+starter.SchemaFileName+"\n")

	_, examples, _ := strings.Cut(string(starter.Settings), "\n")
	examples = regexp.MustCompile(`(?m)^# `).ReplaceAllString(examples, "")
	shown := parse(t, examples)
	assert.Equal(t, Default().Groups.TrustedRanges, shown.Groups.TrustedRanges)
	assert.Equal(t, []any{Default().Grace, Default().MaxChanges}, []any{shown.Grace, shown.MaxChanges})

	_, all := generateSchema(t)
	for _, one := range all {
		assert.Regexp(t, `(?m)^[ -]*`+one.path[strings.LastIndex(one.path, ".")+1:]+":", examples, "starter.yaml lacks %s", one.path)
	}
}
