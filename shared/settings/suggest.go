package settings

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestTypo keeps the search for a near word quick on any input.
const longestTypo = 64

// suggest proposes the choice nearest to a mistyped word, or else gives the advice.
func suggest(word string, choices []string, advice string) string {
	word = strings.ToLower(word)
	if word == "" || len(word) > longestTypo {
		return advice
	}
	best, least := "", max(2, len(word)/4)+1
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(word, choice)
		if len(word) > 3 && (strings.HasPrefix(word, choice) || strings.HasPrefix(choice, word) || strings.HasSuffix(choice, word)) {
			distance = min(distance, 2)
		}
		if distance < least && distance < len(word) {
			best, least = choice, distance
		}
	}
	if best == "" {
		return advice
	}
	return fmt.Sprintf("did you mean %q?", best)
}

func unknownKey(key string, known []string) error {
	advice := "the keys here are " + strings.Join(known, ", ")
	if homes := homesOf(key, reflect.TypeFor[Settings](), ""); len(homes) > 0 {
		advice = "check its indentation, since it belongs " + strings.Join(homes, " or ")
	}
	return fmt.Errorf("unknown key %q; %s", key, suggest(key, known, advice))
}

// homesOf says which sections, from this one down, have the key.
func homesOf(key string, section reflect.Type, path string) (homes []string) {
	for field := range section.Fields() {
		name, inner := field.Tag.Get("yaml"), field.Type
		switch {
		case name == key && path == "":
			homes = slices.Insert(homes, 0, "at the top level")
		case name == key:
			homes = append(homes, "under "+path[1:])
		}
		if slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, inner.Kind()) {
			inner = inner.Elem()
		}
		if !isSingleValue(inner) {
			homes = append(homes, homesOf(key, inner, path+"."+name)...)
		}
	}
	return homes
}
