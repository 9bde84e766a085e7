package launch

import (
	"fmt"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
)

// FaultText writes a command's words as an entry of a scenario's faults.
func FaultText(words []string) (string, error) {
	if first, _, _ := strings.Cut(words[0], "="); strings.ContainsAny(first, "{:") {
		text := strings.TrimSpace(strings.Join(words, " "))
		if !strings.HasPrefix(text, "{") && !strings.Contains(text, "\n") {
			text = "{" + text + "}"
		}
		return text, nil
	}
	var entries []string
	for i, word := range words {
		key, value, paired := strings.Cut(word, "=")
		switch {
		case !paired && i == 0:
			key, value = "kind", word
		case !paired:
			return "", fmt.Errorf("want KEY=VALUE without spaces, such as probability=0.3, not %s", format.Quote(word))
		case !strings.HasPrefix(value, "[") && (key == "agents" || key == "hosts"):
			value = "[" + value + "]"
		}
		entries = append(entries, key+": "+value)
	}
	return strings.Join(entries, "\n"), nil
}
