package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/section"
)

var fileType = reflect.TypeFor[section.File]()

func decodeScalar(n *node, v reflect.Value, tag reflect.StructTag) error {
	if n.form != scalar {
		return fmt.Errorf("want a single value, not %s", n.form)
	}
	switch {
	case v.Type() == fileType && n.text == "":
		return errors.New("want the name of a file")
	case v.Type() == fileType:
		path := filepath.FromSlash(strings.ReplaceAll(n.text, `\`, "/"))
		if !filepath.IsAbs(path) {
			path = filepath.Join(n.place.source.dir, path)
		}
		v.SetString(path)
	case v.Kind() == reflect.String && tag.Get("enum") != "":
		word, err := oneOf("value", n.text, strings.Split(tag.Get("enum"), ","))
		v.SetString(word)
		return err
	case v.Kind() == reflect.String:
		v.SetString(n.text)
	case v.Kind() == reflect.Bool:
		word, err := oneOf("value", n.text, []string{"true", "false", "yes", "no", "on", "off"})
		v.SetBool(word == "true" || word == "yes" || word == "on")
		return err
	default:
		return decodeNumber(n.text, v, tag)
	}
	return nil
}

// findFile looks for a word of a section where a path that was written in its place would lie. It
// then tries the working folder, since a scenario that a program made has no folder of its own.
func (n *node) findFile(word string) (section.File, bool) {
	dir := n.place.source.dir
	for _, e := range n.entries {
		for _, item := range e.value.asList() {
			if item.text == word {
				dir = item.place.source.dir
			}
		}
	}
	for _, path := range []string{filepath.Join(dir, word), word} {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return section.File(path), true
		}
	}
	return "", false
}

// oneOf returns the choice as the program spells it.
func oneOf(what, word string, choices []string) (string, error) {
	if i := slices.IndexFunc(choices, func(choice string) bool { return sameWord(choice, word) }); i >= 0 {
		return choices[i], nil
	}
	return "", section.Unknown(what, word, choices)
}

func decodeNumber(text string, v reflect.Value, tag reflect.StructTag) error {
	digits := strings.ReplaceAll(text, "_", "")
	number, err := strconv.ParseFloat(digits, 64)
	switch {
	case strings.Contains(text, ","):
		return fmt.Errorf("want a number, not %s: write decimals with a point, and thousands with no comma", format.Quote(text))
	case err != nil || !num.Finite(number):
		return fmt.Errorf("want a number, not %s", format.Quote(text))
	}
	if err := checkBounds(number, tag); err != nil {
		return err
	}
	if v.CanFloat() {
		v.SetFloat(number)
		return nil
	}
	// A seed may have more digits than a float64 holds.
	if exact, err := strconv.ParseUint(digits, 10, 64); err == nil && v.CanUint() && !v.OverflowUint(exact) {
		v.SetUint(exact)
		return nil
	}
	const largestExact = 1 << 53
	whole := number == math.Trunc(number) && math.Abs(number) <= largestExact
	switch {
	case whole && v.CanInt() && !v.OverflowInt(int64(number)):
		v.SetInt(int64(number))
	case whole && v.CanUint() && number >= 0 && !v.OverflowUint(uint64(number)):
		v.SetUint(uint64(number))
	case number == math.Trunc(number) && (number > 0 || v.CanInt()):
		return fmt.Errorf("%.40s is too large", text)
	case v.CanUint():
		return fmt.Errorf("want a whole number from 0 up, not %.40s", text)
	default:
		return fmt.Errorf("want a whole number, not %.40s", text)
	}
	return nil
}

var bounds = []struct {
	tag, words string
	holds      func(value, bound float64) bool
}{
	{"min", "at least", func(value, bound float64) bool { return value >= bound }},
	{"above", "above", func(value, bound float64) bool { return value > bound }},
	{"max", "at most", func(value, bound float64) bool { return value <= bound }},
}

func checkBounds(number float64, tag reflect.StructTag) error {
	for _, b := range bounds {
		if bound, err := strconv.ParseFloat(tag.Get(b.tag), 64); err == nil && !b.holds(number, bound) {
			return fmt.Errorf("must be %s %s, not %s", b.words, tag.Get(b.tag), strconv.FormatFloat(number, 'g', 15, 64))
		}
	}
	return nil
}

// The plain scalars that YAML's core schema takes for numbers.
var (
	coreBased  = regexp.MustCompile(`^(0o[0-7]+|0x[0-9a-fA-F]+)$`)
	coreNumber = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
	notFinite  = regexp.MustCompile(`^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// resolve reads a scalar without quotes by YAML's core schema. What is not finite comes as NaN.
func resolve(text string) any {
	switch {
	case slices.Contains([]string{"true", "True", "TRUE", "false", "False", "FALSE"}, text):
		return strings.EqualFold(text, "true")
	case notFinite.MatchString(text):
		return math.NaN()
	case coreBased.MatchString(text):
		if number, err := strconv.ParseUint(text, 0, 64); err == nil {
			return json.Number(strconv.FormatUint(number, 10))
		}
	case !coreNumber.MatchString(text):
	case json.Valid([]byte(text)) && !strings.ContainsAny(text, ".eE"):
		return json.Number(text) // with all its digits
	default:
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return number
		}
	}
	return text
}
