package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/clustersweep/clustersweep/shared/sorted"
)

const (
	// A mistyped name is at most this many edits from the one that is suggested.
	typoDistance    = 2
	mostSuggestions = 3
)

// didYouMean names the choices that the word begins or nearly is, in brackets; it is empty if there is none.
func didYouMean(word string, choices []string) string {
	word = strings.ToLower(word)
	near := slices.DeleteFunc(sorted.Set(choices), func(choice string) bool {
		choice = strings.ToLower(choice)
		return !strings.HasPrefix(choice, word) && levenshtein.ComputeDistance(word, choice) > typoDistance
	})
	if len(near) == 0 {
		return ""
	}
	return " (did you mean " + strings.Join(near[:min(len(near), mostSuggestions)], " or ") + "?)"
}

func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return fmt.Errorf("%w%s", err, didYouMean("--"+unknown.GetSpecifiedName(), names))
}

func unknownCommand(parent *cobra.Command, name string) error {
	var names []string
	for _, cmd := range parent.Commands() {
		names = append(names, cmd.Name())
	}
	return fmt.Errorf("unknown command %q%s", name, didYouMean(name, names))
}
