package scenario

import (
	"errors"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// Limits on a scenario, far above real use. Large lists belong in files of their own.
const (
	MaxBytes   = 1 << 20
	MaxNesting = 32
	maxValues  = 1 << 20 // once aliases are expanded
)

// parse reads YAML, and so JSON too.
func parse(text string, from *source) (*node, error) {
	start := place{source: from}
	tokens := lexer.Tokenize(text)
	if deep := tooDeep(tokens); deep != nil {
		return nil, at(from, deep).errorf("", "nested more than %d levels deep", MaxNesting)
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, at(from, syntax.GetToken()).errorf("", "not valid YAML: %s", syntax.GetMessage())
	} else if err != nil {
		return nil, start.errorf("", "not valid YAML: %w", err)
	}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool {
		return d.Body == nil || d.Body.Type() == ast.DirectiveType
	})
	switch len(documents) {
	case 0:
		return &node{place: start}, nil
	case 1:
		return (&converter{from: from, anchors: map[string]ast.Node{}}).convert(documents[0].Body, 0)
	}
	return nil, at(from, documents[1].Body.GetToken()).errorf("", "a second document begins; use cases to run several")
}

// tooDeep finds runaway nesting before the parser spends time on it.
func tooDeep(tokens token.Tokens) *token.Token {
	brackets, dashes := 0, 0
	for _, t := range tokens {
		if dashes++; t.Type != token.SequenceEntryType || t.Prev == nil || t.Prev.Position.Line != t.Position.Line {
			dashes = 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		}
		if brackets+dashes > MaxNesting {
			return t
		}
	}
	return nil
}

func at(from *source, t *token.Token) place {
	if t == nil {
		return place{source: from}
	}
	return place{from, t.Position.Line, t.Position.Column}
}

type converter struct {
	from    *source
	anchors map[string]ast.Node
	values  int
}

func (c *converter) convert(from ast.Node, depth int) (*node, error) {
	n := &node{place: at(c.from, from.GetToken())}
	if c.values++; depth > MaxNesting || c.values > maxValues {
		return nil, n.place.errorf("", "nested more than %d levels deep, or more than %d values", MaxNesting, maxValues)
	}
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		c.anchors[from.Name.String()] = from.Value
		return c.convert(from.Value, depth)
	case *ast.AliasNode:
		if anchored, ok := c.anchors[from.Value.String()]; ok {
			return c.convert(anchored, depth+1)
		}
		return nil, n.place.errorf("", "no anchor &%s comes before this alias", from.Value)
	case *ast.TagNode:
		return c.convert(from.Value, depth+1)
	case *ast.LiteralNode:
		n.form, n.text, n.quoted = scalar, from.Value.Value, true
	case *ast.SequenceNode:
		n.form = list
		for _, value := range from.Values {
			item, err := c.convert(value, depth+1)
			if err != nil {
				return nil, err
			}
			n.items = append(n.items, item)
		}
	case *ast.MappingNode:
		return n, c.fillMapping(n, from, depth)
	default:
		t := from.GetToken()
		n.form, n.text, n.quoted = scalar, t.Value, t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
	}
	return n, nil
}

func (c *converter) fillMapping(n *node, from *ast.MappingNode, depth int) error {
	n.form = mapping
	var inherited []entry
	for i, pair := range from.Values {
		value, err := c.convert(pair.Value, depth+1)
		if err != nil {
			return err
		}
		e := entry{key: strings.TrimSpace(pair.Key.GetToken().Value), place: at(c.from, pair.Key.GetToken()), value: value}
		if i == 0 && !from.IsFlowStyle {
			n.place = e.place
		}
		if pair.Key.IsMergeKey() {
			inherited = append(inherited, value.entries...)
		} else {
			n.entries = append(n.entries, e)
		}
	}
	for _, e := range inherited {
		if n.index(e.key) < 0 {
			n.entries = append(n.entries, e)
		}
	}
	return nil
}
