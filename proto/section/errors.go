package section

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Error blames a key of the scenario, so that the reader can point at its line.
type Error struct {
	Key string // dotted, relative to the section that reports it
	Err error
}

func (e *Error) Error() string { return e.Key + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf blames key.
func Errorf(key, format string, args ...any) error {
	return &Error{Key: key, Err: fmt.Errorf(format, args...)}
}

// Within blames key for err, or the part of key that err already blames.
// It returns nil for a nil err.
func Within(key string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*Error](err); ok {
		return &Error{Key: key + "." + inner.Key, Err: inner.Err}
	}
	return &Error{Key: key, Err: err}
}

const (
	maxListedChoices = 24
	maxComparedBytes = 200
)

// Unknown reports a word that is none of the choices, with the nearest one.
func Unknown(what, word string, choices []string) error {
	if len(word) > maxComparedBytes {
		word = word[:maxComparedBytes] + "…"
	}
	message := fmt.Sprintf("unknown %s %q", what, word)
	nearest, best := "", len(word)/2+1
	for _, choice := range choices {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice)); d < best {
			nearest, best = choice, d
		}
	}
	switch {
	case nearest != "":
		message += fmt.Sprintf("; did you mean %q?", nearest)
	case len(choices) > 0 && len(choices) <= maxListedChoices:
		message += fmt.Sprintf("; choose from %q", choices)
	}
	return errors.New(message)
}
