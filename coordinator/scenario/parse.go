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

	"github.com/psimesh/psimesh/internal/format"
)

// Limits on a scenario, far above real use. Large lists belong in files of their own.
const (
	MaxBytes       = 1 << 20
	MaxNesting     = 32
	maxValues      = 1 << 19 // once aliases are expanded
	maxKeys        = 20_000
	maxSectionKeys = 2 * MaxRuns
)

// parse reads YAML, and so JSON too.
func parse(text string, from *source) (*node, error) {
	start := place{source: from}
	tokens := lexer.Tokenize(text)
	if err := checkSize(tokens, from); err != nil {
		return nil, err
	}
	if err := checkPastedText(tokens, from); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, placeOf(from, syntax.GetToken()).errorf("", "not valid YAML: %s", syntaxAdvice(syntax, from))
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
		return (&converter{from: from, anchors: map[string]anchor{}}).convert(documents[0].Body, 0)
	}
	return nil, placeOf(from, documents[1].Body.GetToken()).errorf("", "a second document begins; use cases to run several")
}

// checkSize finds runaway nesting, and more keys than the parser reads quickly.
func checkSize(tokens token.Tokens, from *source) error {
	brackets, dashes, keys := 0, 0, 0
	for _, t := range tokens {
		if t.Type == token.SequenceEntryType && t.Prev != nil && t.Prev.Position.Line == t.Position.Line {
			dashes++
		} else {
			dashes = 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.MappingValueType, token.MappingKeyType:
			keys++
		}
		if brackets+dashes > MaxNesting {
			return placeOf(from, t).errorf("", "nested more than %d levels deep", MaxNesting)
		}
		if keys > maxKeys {
			return placeOf(from, t).errorf("", "a scenario may have at most %d keys; is this the right file?", maxKeys)
		}
	}
	return nil
}

func placeOf(from *source, t *token.Token) place {
	if t == nil {
		return place{source: from}
	}
	return place{from, t.Position.Line, t.Position.Column}
}

type converter struct {
	from    *source
	anchors map[string]anchor
	values  int
	exact   bool // within keys that are the user's own
}

// anchor is a value that aliases copy, and its size.
type anchor struct {
	value  *node
	values int
}

func (c *converter) convert(from ast.Node, depth int) (*node, error) {
	n := &node{place: placeOf(c.from, from.GetToken())}
	c.values++
	if depth > MaxNesting || c.values > maxValues {
		return nil, n.place.errorf("", "nested more than %d levels deep, or more than %d values", MaxNesting, maxValues)
	}
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		before := c.values
		value, err := c.convert(from.Value, depth)
		c.anchors[from.Name.GetToken().Value] = anchor{value, c.values - before}
		return value, err
	case *ast.AliasNode:
		if anchored, ok := c.anchors[from.Value.GetToken().Value]; ok {
			c.values += anchored.values
			if c.values > maxValues {
				return nil, n.place.errorf("", "aliases expand to more than %d values", maxValues)
			}
			return anchored.value.clone(), nil
		}
		return nil, n.place.errorf("", "no anchor &%s comes before this alias", from.Value)
	case *ast.TagNode:
		value, err := c.convert(from.Value, depth+1)
		if err == nil && from.Start.Value == "!!str" {
			value.quoted = true
		} else if err == nil && !strings.HasPrefix(from.Start.Value, "!!") {
			err = n.place.errorf("", "tags such as %s mean nothing here; put text that starts with ! in quotes", format.Quote(from.Start.Value))
		}
		return value, err
	case *ast.LiteralNode:
		n.form = scalar
		n.text = from.Value.Value
		n.quoted = true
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
		n.form = scalar
		n.text = t.Value
		n.quoted = t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
	}
	return n, nil
}

func (c *converter) fillMapping(n *node, from *ast.MappingNode, depth int) error {
	n.form = mapping
	n.exact = c.exact
	var inherited []entry
	for i, pair := range from.Values {
		c.exact = n.exact || holdsOwnKeys(pair.Key.GetToken().Value)
		value, err := c.convert(pair.Value, depth+1)
		c.exact = n.exact
		if err != nil {
			return err
		}
		e := entry{key: strings.TrimSpace(pair.Key.GetToken().Value), place: placeOf(c.from, pair.Key.GetToken()), value: value}
		if i == 0 && !from.IsFlowStyle {
			n.place = e.place
		}
		if !pair.Key.IsMergeKey() {
			n.entries = append(n.entries, e)
			continue
		}
		for _, parent := range value.asList() {
			if parent.form != mapping {
				return e.place.errorf("", "<< takes keys and values, not %s", parent.form)
			}
			inherited = append(inherited, parent.entries...)
		}
	}
	if len(n.entries)+len(inherited) > maxSectionKeys {
		return n.place.errorf("", "a section may have at most %d keys", maxSectionKeys)
	}
	for _, e := range inherited {
		if n.index(e.key) < 0 {
			n.entries = append(n.entries, e)
		}
	}
	return nil
}
