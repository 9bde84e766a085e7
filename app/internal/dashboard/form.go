package dashboard

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/internal/format"
)

// readFaultForm lets the form take what `psimesh fault add` takes, with or without those three words.
func readFaultForm(body []byte) ([]byte, error) {
	var add launch.AddFault
	if err := json.Unmarshal(body, &add); err != nil {
		return nil, err
	}
	line := strings.TrimSpace(add.Fault)
	for _, word := range []string{"psimesh ", "fault ", "add "} {
		line = strings.TrimSpace(strings.TrimPrefix(line, word))
	}
	words := splitWords(strings.Replace(line, " --for=", " --for ", 1))
	if i := slices.Index(words, "--for"); i >= 0 && i+1 < len(words) {
		if add.Rounds != 0 {
			return nil, errors.New("give the fault one length: by --for, or in the field for rounds")
		}
		if err := add.SetLength(words[i+1]); err != nil {
			return nil, err
		}
		words = slices.Delete(words, i, i+2)
	}
	if len(words) == 0 {
		return nil, fmt.Errorf("name a fault, such as %s", format.Quote("loss probability=0.3"))
	}
	var err error
	if add.Fault, err = launch.FaultText(words); err != nil {
		return nil, err
	}
	return json.Marshal(add)
}

// splitWords splits at blanks and takes off quotes, as a shell does. What stands in brackets stays as it is.
func splitWords(line string) (words []string) {
	var word []rune
	var quote rune
	depth, quotedInBrackets, escaped := 0, false, false
	for _, r := range line + " " {
		keep := true
		switch {
		case escaped:
			escaped = false
		case quote == '"' && r == '\\':
			escaped = true
		case quote != 0 && r == quote:
			quote, keep = 0, quotedInBrackets
		case quote != 0:
		case r == '"' || r == '\'':
			quote, quotedInBrackets = r, depth > 0
			keep = quotedInBrackets
		case r == '[' || r == '{':
			depth++
		case r == ']' || r == '}':
			depth--
		case unicode.IsSpace(r) && depth <= 0:
			words = append(words, string(word))
			word, keep = nil, false
		}
		if keep {
			word = append(word, r)
		}
	}
	return slices.DeleteFunc(append(words, string(word)), func(word string) bool { return word == "" })
}
