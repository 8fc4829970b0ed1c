package yamlin

import (
	"iter"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Node is a value of a document. Asking for what is not there gives an empty one, at its parent's line.
// Unlike decoding into a struct, that cannot fail with a message that quotes the value.
type Node struct{ *yaml.Node }

// Follow resolves an alias.
func Follow(node *yaml.Node) Node {
	if node.Kind == yaml.AliasNode {
		return Node{node.Alias}
	}
	return Node{node}
}

// Exists is false for what is absent or null.
func (n Node) Exists() bool { return n.Kind != 0 && n.ShortTag() != "!!null" }

// Get descends through mappings.
func (n Node) Get(keys ...string) Node {
	if len(keys) == 0 {
		return n
	}
	for key, value := range n.Pairs() {
		if key == keys[0] {
			return value.Get(keys[1:]...)
		}
	}
	return Node{&yaml.Node{Line: n.Line}}
}

// Text is the scalar below the keys, as it was typed, or empty.
func (n Node) Text(keys ...string) string {
	if found := n.Get(keys...); found.Exists() {
		return found.Value
	}
	return ""
}

// List is the sequence below the keys. Any other value is a list of one.
func (n Node) List(keys ...string) (items []Node) {
	found := n.Get(keys...)
	if found.Exists() && found.Kind != yaml.SequenceNode {
		return []Node{found}
	}
	for _, item := range found.Content {
		items = append(items, Follow(item))
	}
	return items
}

// Texts are the scalars of a List.
func (n Node) Texts(keys ...string) (texts []string) {
	for _, item := range n.List(keys...) {
		texts = append(texts, item.Text())
	}
	return texts
}

// Pairs yields a mapping's own entries, then those that a << key merges in.
func (n Node) Pairs() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		for pending := []Node{n}; len(pending) > 0; pending = pending[1:] {
			if pending[0].Kind != yaml.MappingNode {
				continue
			}
			for pair := range slices.Chunk(pending[0].Content, 2) {
				if pair[0].Tag == "!!merge" {
					pending = append(pending, Follow(pair[1]).List()...)
				} else if !yield(Follow(pair[0]).Value, Follow(pair[1])) {
					return
				}
			}
		}
	}
}

// CheckIsOne refuses Kubernetes objects that were joined without a --- line, of which only the first would be read.
func (n Node) CheckIsOne() error {
	kinds := 0
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if key := n.Content[i]; key.Value == "kind" {
			if kinds++; kinds > 1 {
				return Errorf(key.Line, "a second kind in one document; put a line with --- between the objects")
			}
		}
	}
	return nil
}
