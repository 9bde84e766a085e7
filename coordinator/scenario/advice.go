package scenario

import (
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/token"
)

// refuseForeign names what a scenario picks up from web pages and other
// languages, which YAML would take for a part of a key or a value.
func refuseForeign(tokens token.Tokens, from *source) error {
	for _, t := range tokens {
		if t.Type != token.StringType && t.Type != token.InvalidType || t.Prev != nil && (t.Prev.Type == token.LiteralType || t.Prev.Type == token.FoldedType) {
			continue
		}
		advice := ""
		switch text := strings.TrimSpace(t.Origin); {
		case strings.ContainsAny(t.Origin, "\u00a0\u202f"):
			advice = "there is a no-break space here; replace it with a plain one, or put the text in quotes"
		case strings.HasPrefix(text, "`") && t.Position.Column == 1:
			advice = "remove the ``` lines round the scenario"
		case strings.HasPrefix(text, "// "), strings.HasPrefix(text, "/* "):
			advice = "comments start with #"
		case strings.HasPrefix(text, "“"), strings.HasPrefix(text, "‘"):
			advice = `these quotes are curly; write straight ones, "like these"`
		default:
			continue
		}
		return at(from, t).errorf("", "%s", advice)
	}
	return nil
}

func syntaxAdvice(syntax yaml.Error, from *source) string {
	message, line := syntax.GetMessage(), at(from, syntax.GetToken()).line
	if line > 0 && line <= len(from.lines) && strings.HasPrefix(strings.TrimLeft(from.lines[line-1], " "), "\t") {
		return message + "; indent with spaces, not tabs"
	}
	if strings.Contains(message, "escape") || strings.Contains(message, "hex") {
		return message + "; put a path with backslashes in single quotes"
	}
	return message
}
