package settings

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/clustersweep/clustersweep/shared/safetext"
	"github.com/clustersweep/clustersweep/shared/yamlin"
)

// decoder fills the settings from YAML nodes. It works on the text as typed, which keeps an account id's
// leading zeros, and checks each value while its line is known.
type decoder struct {
	file     string
	lines    map[string]int
	problems []error
}

func (d *decoder) report(line int, path string, err error) {
	if path != "" {
		err = fmt.Errorf("%s: %w", safetext.Line(path), err)
	}
	if len(d.problems) < maxProblems {
		d.problems = append(d.problems, fmt.Errorf("%s:%d: %w", d.file, line, err))
	}
}

func (d *decoder) decode(node *yaml.Node, into reflect.Value, path string, tag reflect.StructTag) {
	node = yamlin.Follow(node).Node
	single, null := isSingleValue(into.Type()), !yamlin.Follow(node).Exists()
	switch {
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		d.report(node.Line, path, errors.New("YAML reads a leading ! as a tag, and globs cannot be negated; remove it"))
	case null && (single || strings.HasSuffix(path, "]")):
		d.report(node.Line, path, errors.New("has no value; give one, or remove the line"))
	case null:
		// A section whose lines are all commented out keeps its defaults.
	case into.Kind() == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(node, into.Elem(), path, tag)
	case single && node.Kind != yaml.ScalarNode:
		d.report(node.Line, path, errors.New("must be a single value, not a list or a section"))
	case single:
		if err := setValue(into, strings.TrimSpace(node.Value), tag); err != nil {
			d.report(node.Line, path, err)
		}
	case into.Kind() == reflect.Slice:
		d.list(node, into, path, tag)
	case into.Kind() == reflect.Map:
		d.table(node, into, path, tag)
	default:
		d.section(node, into, path)
	}
}

// list also takes one value for a list of one.
func (d *decoder) list(node *yaml.Node, into reflect.Value, path string, tag reflect.StructTag) {
	items := node.Content
	switch {
	case node.Kind == yaml.MappingNode:
		d.report(node.Line, path, errors.New(`must be a list; begin each entry with "- "`))
		return
	case node.Kind == yaml.ScalarNode && strings.ContainsAny(node.Value, ", \n"):
		d.report(node.Line, path, fmt.Errorf("must be a list, as in [a, b], not %q", node.Value))
		return
	case node.Kind == yaml.ScalarNode:
		items = []*yaml.Node{node}
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i := range items {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		d.lines[itemPath] = items[i].Line
		d.decode(items[i], into.Index(i), itemPath, tag)
	}
}

func (d *decoder) table(node *yaml.Node, into reflect.Value, path string, tag reflect.StructTag) {
	into.Set(reflect.MakeMap(into.Type()))
	for _, entry := range d.entries(node, path, formats[tag.Get("keys")]) {
		value := reflect.New(into.Type().Elem()).Elem()
		d.decode(entry.value, value, d.enter(path, entry), tag)
		into.SetMapIndex(reflect.ValueOf(entry.key), value)
	}
}

func (d *decoder) section(node *yaml.Node, into reflect.Value, path string) {
	fields := fieldsByKey(into.Type())
	known := func(key string) (string, error) {
		if _, ok := fields[key]; !ok {
			return "", unknownKey(key, slices.Sorted(maps.Keys(fields)))
		}
		return key, nil
	}
	before := len(d.problems)
	for _, entry := range d.entries(node, path, known) {
		field := fields[entry.key]
		d.decode(entry.value, into.FieldByIndex(field.Index), d.enter(path, entry), field.Tag)
	}
	if len(d.problems) > before {
		return // What seems missing is probably what was misspelt.
	}
	for field, value := range into.Fields() {
		if field.Tag.Get("required") != "" && value.IsZero() {
			d.report(node.Line, path, fmt.Errorf("%s is missing", field.Tag.Get("yaml")))
		}
	}
}

func fieldsByKey(section reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range section.Fields() {
		fields[field.Tag.Get("yaml")] = field
	}
	return fields
}

type entry struct {
	key   string
	line  int
	value *yaml.Node
}

// enter notes the entry's line and returns its path.
func (d *decoder) enter(parent string, entry entry) string {
	path := strings.TrimPrefix(parent+"."+entry.key, ".")
	d.lines[path] = entry.line
	return path
}

// entries lists a mapping's own entries, then those that a << key merges in and it does not replace.
func (d *decoder) entries(node *yaml.Node, path string, parseKey format) []entry {
	var entries []entry
	firstLine := map[string]int{}
	for pending := []*yaml.Node{node}; len(pending) > 0; pending = pending[1:] {
		mapping := yamlin.Follow(pending[0]).Node
		if mapping.Kind != yaml.MappingNode {
			d.report(mapping.Line, path, errors.New(`must hold lines of the form "key: value"`))
			continue
		}
		for pair := range slices.Chunk(mapping.Content, 2) {
			name, value := yamlin.Follow(pair[0]), pair[1]
			if name.ShortTag() == "!!merge" {
				for _, merged := range yamlin.Follow(value).List() {
					pending = append(pending, merged.Node)
				}
			} else if key, err := parseKey(strings.TrimSpace(name.Value)); err != nil {
				d.report(name.Line, path, err)
			} else if first, repeated := firstLine[key]; !repeated {
				firstLine[key] = name.Line
				entries = append(entries, entry{key, name.Line, value})
			} else if mapping == node {
				d.report(name.Line, path, fmt.Errorf("%q is already set on line %d", key, first))
			}
		}
	}
	return entries
}
