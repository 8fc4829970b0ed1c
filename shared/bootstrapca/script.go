package bootstrapca

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/clustersweep/clustersweep/shared/yamlin"
)

const (
	caFlag     = "--b64-cluster-ca"
	caVariable = "B64_CLUSTER_CA"
	// maxCodeSize bounds a script or TOML, whose parsers recurse as deep as the text nests.
	maxCodeSize = 64 << 10
)

func checkCodeSize(text []byte) error {
	if len(text) > maxCodeSize {
		return fmt.Errorf("larger than the limit of %d KiB for a script or TOML", maxCodeSize>>10)
	}
	return nil
}

// script follows a shell script's literal variables, without running anything.
type script struct {
	*search
	variables map[string]string
}

// readScript finds the argument of EKS's bootstrap.sh, eksctl's variable, and configs written by a here-document.
func (s *search) readScript(text []byte) error {
	if err := checkCodeSize(text); err != nil {
		return err
	}
	file, err := syntax.NewParser().Parse(bytes.NewReader(text), "")
	if err != nil {
		line := 1
		if at, ok := errors.AsType[syntax.ParseError](err); ok {
			line = int(at.Pos.Line())
		}
		return yamlin.Errorf(line, "not a valid shell script")
	}
	shell := script{s, map[string]string{}}
	syntax.Walk(file, func(node syntax.Node) bool {
		if err == nil {
			err = shell.visit(node)
		}
		return err == nil
	})
	return err
}

func (s script) visit(node syntax.Node) error {
	switch node := node.(type) {
	case *syntax.Assign:
		if node.Name == nil || node.Value == nil {
			return nil
		}
		s.variables[node.Name.Value] = s.expand(node.Value.Parts)
		if node.Name.Value == caVariable {
			return s.readValue(node, s.variables[caVariable])
		}
	case *syntax.CallExpr:
		return s.readArguments(node.Args)
	case *syntax.Redirect:
		if node.Hdoc == nil {
			return nil
		}
		// A document that the script completes as it runs cannot be judged here.
		if text := s.expand(node.Hdoc.Parts); !strings.Contains(text, computed) {
			return s.readPart(lineOfNode(node.Hdoc), "here-document", []byte(text))
		}
	}
	return nil
}

func (s script) readArguments(words []*syntax.Word) error {
	previous := ""
	for _, word := range words {
		text := s.expand(word.Parts)
		if value, joined := strings.CutPrefix(text, caFlag+"="); joined || previous == caFlag {
			return s.readValue(word, value)
		}
		previous = text
	}
	return nil
}

func (s script) readValue(at syntax.Node, value string) error {
	if value == "" || strings.Contains(value, computed) {
		s.hint = "the script looks its CA up when it runs, so it cannot be stale"
		return nil
	}
	return s.readCA(lineOfNode(at), "bootstrap script", API, []byte(value))
}

// computed stands for what is known only when the script runs.
const computed = "\x00"

func (s script) expand(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		piece := computed
		switch part := part.(type) {
		case *syntax.Lit:
			piece = part.Value
		case *syntax.SglQuoted:
			piece = part.Value
		case *syntax.DblQuoted:
			piece = s.expand(part.Parts)
		case *syntax.ParamExp:
			if part.Param != nil && part.Exp == nil && part.Repl == nil && part.Slice == nil && s.variables[part.Param.Value] != "" {
				piece = s.variables[part.Param.Value]
			}
		}
		// Variables that repeat each other double with every line, so they count as unpacked.
		if s.unpacked += len(piece); s.unpacked > s.limit {
			return computed
		}
		text.WriteString(piece)
	}
	return text.String()
}

func lineOfNode(node syntax.Node) int {
	return int(node.Pos().Line())
}
