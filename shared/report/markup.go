package report

import (
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/clustersweep/clustersweep/shared/safetext"
)

// The page is built as a tree, which x/net/html escapes as it writes. html/template would stop the linker
// from dropping the SDK's unused methods.

// el makes an element; nil children are left out.
func el(tag string, children ...*html.Node) *html.Node {
	node := &html.Node{Type: html.ElementNode, Data: tag}
	for _, child := range children {
		if child != nil {
			node.AppendChild(child)
		}
	}
	return node
}

// with gives an element attributes, as names and values in turn.
func with(node *html.Node, attributes ...string) *html.Node {
	for pair := range slices.Chunk(attributes, 2) {
		node.Attr = append(node.Attr, html.Attribute{Key: pair[0], Val: safetext.Line(pair[1])})
	}
	return node
}

func words(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: safetext.Line(text)} }

// leaf makes an element that holds only text, with a class unless that is empty.
func leaf(tag, class, text string) *html.Node {
	if class == "" {
		return el(tag, words(text))
	}
	return with(el(tag, words(text)), "class", class)
}

// withCommands makes an element of text in which the commands stand out.
func withCommands(tag, text string) *html.Node {
	node := el(tag)
	for _, part := range phrases(text) {
		if part.command {
			node.AppendChild(leaf("code", "", strings.Trim(part.text, "`")))
		} else {
			node.AppendChild(words(part.text))
		}
	}
	return node
}

// asset embeds the page's own style sheet or script, which must not be escaped.
func asset(tag, source string) *html.Node {
	return el(tag, &html.Node{Type: html.TextNode, Data: source})
}

func each[T any](items []T, render func(T) *html.Node) []*html.Node {
	nodes := make([]*html.Node, len(items))
	for i, item := range items {
		nodes[i] = render(item)
	}
	return nodes
}
