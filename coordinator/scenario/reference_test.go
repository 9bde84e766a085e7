package scenario

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/proto/section"
)

var update = flag.Bool("update", false, "rewrite the reference in docs/scenario.md")

const (
	referencePage = "../../docs/scenario.md"
	updateCommand = "go test ./coordinator/scenario -run Reference -update"
	referenceMark = "<!-- The rest is generated: " + updateCommand + " -->\n"
)

func TestReferenceIsCurrent(t *testing.T) {
	page, err := os.ReadFile(referencePage)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(page), referenceMark)
	want := introduction + referenceMark + writeReference(t)
	if *update {
		if err := os.WriteFile(referencePage, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Errorf("docs/scenario.md is stale; run: %s", updateCommand)
	}
}

type reference struct {
	strings.Builder
	encoder
	t *testing.T
}

func writeReference(t *testing.T) string {
	s, err := defaults(allKinds)
	if err != nil {
		t.Fatal(err)
	}
	r := &reference{t: t, encoder: encoder{decoder: s.decoder, rename: func(f section.File) string { return string(f) }}}
	top, choices := fieldsOf(reflect.ValueOf(s).Elem()), tables(s.decoder)
	var rows []string
	for _, f := range slices.Concat(top, fieldsOf(reflect.ValueOf(comparison{Repeats: 1}))) {
		rows = append(rows, r.row("", f))
	}
	r.WriteString("\n## Top-level keys\n")
	r.table(rows)
	for _, f := range top {
		if c, ok := choices[f.key]; ok {
			fmt.Fprintf(r, "\n## %s\n", f.key)
			r.kinds(c)
		} else if inner, ok := r.inner(f.value); ok {
			fmt.Fprintf(r, "\n## %s\n", f.key)
			r.table(r.rows("", inner))
		}
	}
	return r.String()
}

// kinds lists the keys that all kinds share once.
func (r *reference) kinds(c chooser) {
	rows := make([][]string, len(c.names))
	for i, name := range c.names {
		rows[i] = r.rows("", c.defaults(name))
	}
	shared := slices.DeleteFunc(slices.Clone(rows[0]), func(row string) bool {
		return slices.ContainsFunc(rows, func(others []string) bool { return !slices.Contains(others, row) })
	})
	if len(shared) > 0 {
		fmt.Fprintf(r, "\nEvery %s takes these keys:\n", c.key)
		r.table(shared)
	}
	for i, name := range c.names {
		fmt.Fprintf(r, "\n### `%s: %s`\n\n%s.\n", c.key, name, markdown.Replace(sentence(c.docs[i])))
		r.table(slices.DeleteFunc(rows[i], func(row string) bool { return slices.Contains(shared, row) }))
	}
}

// sentence leaves formulas alone.
func sentence(doc string) string {
	if word, _, _ := strings.Cut(doc, " "); word == "a" || len(word) > 1 && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz-,:'") == "" {
		return strings.ToUpper(doc[:1]) + doc[1:]
	}
	return doc
}

var markdown = strings.NewReplacer("|", `\|`, "*", `\*`, "<", "&lt;")

func (r *reference) table(rows []string) {
	if len(rows) > 0 {
		r.WriteString("\n| key | takes | default | meaning |\n| --- | --- | --- | --- |\n" + strings.Join(rows, ""))
	}
}

// inner returns the defaults of the section that v is, points to or lists.
func (r *reference) inner(v reflect.Value) (reflect.Value, bool) {
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice {
		v = newSection(v.Type().Elem()).Elem()
	}
	return v, r.isSection(v.Type())
}

func (r *reference) rows(path string, v reflect.Value) (rows []string) {
	for _, f := range fieldsOf(v) {
		rows = append(rows, r.row(path, f))
		if f.other.IsValid() && r.isSection(f.other.Type()) {
			rows = append(rows, r.rows(join(path, f.key), f.other)...)
		}
		if inner, ok := r.inner(f.value); ok && f.value.Kind() == reflect.Slice {
			rows = append(rows, r.rows(join(path, f.key)+".N", inner)...)
		} else if ok {
			rows = append(rows, r.rows(join(path, f.key), inner)...)
		}
	}
	return rows
}

func (r *reference) row(path string, f field) string {
	key, usual := join(path, f.key), ""
	if f.tag.Get("doc") == "" {
		r.t.Errorf("the key %s has no doc tag", key)
	}
	_, isChoice := r.choosers[f.value.Type()]
	switch {
	case f.tag.Get("required") == "true":
		usual = "required"
	case isChoice && !f.value.IsZero():
		usual = "`" + f.value.Field(0).String() + "`"
	case isChoice, r.isSection(f.value.Type()), f.value.IsZero() && (f.optional || f.value.Kind() == reflect.String || f.value.Kind() == reflect.Slice):
	default:
		usual = "`" + strings.NewReplacer(`"`, "", ",", ", ").Replace(r.tree(f.value, f.value).String()) + "`"
	}
	return fmt.Sprintf("| `%s` | %s | %s | %s |\n", key, r.takes(f.value.Type(), f.tag), usual, markdown.Replace(f.tag.Get("doc")))
}

var sectionPath = reflect.TypeFor[section.File]().PkgPath()

// typeWords describes the types that are written in a way of their own, by name.
var typeWords = map[string]string{
	"Length": "time, or whole number of rounds", "File": "path", "Name": "name", "Range": "number or [low, high]", "Duration": "duration, such as 5ms", "Rounds": "whole number or `forever`",
	"Taps": "names, count or `all`", "Sizes": "whole number or list", "Batch": "whole number or `all`", "node": "mapping",
	"PerAgent[float64]": "number, [low, high] or mapping by agent", "Rate": "rate, such as 100Mbit/s",
	"Span[" + sectionPath + ".Rate]": "rate or [low, high]", "Span[" + sectionPath + ".Duration]": "duration or [low, high]",
	"PerAgent[" + sectionPath + ".Rate]": "rate, [low, high] or mapping by agent", "PerAgent[" + sectionPath + ".Duration]": "duration, [low, high] or mapping by agent",
}

func (r *reference) takes(t reflect.Type, tag reflect.StructTag) string {
	words, known := typeWords[t.Name()]
	if tag.Get("or") != "" {
		return r.takes(t, reflect.StructTag(strings.Replace(string(tag), ` or:`, ` _:`, 1))) + "; or a mapping"
	}
	switch v := reflect.Zero(t); {
	case known:
	case readsItself(t):
		r.t.Errorf("typeWords does not describe %s", t)
	case tag.Get("enum") != "":
		return "`" + strings.ReplaceAll(tag.Get("enum"), ",", "`, `") + "`"
	case t.Kind() == reflect.Pointer:
		return r.takes(t.Elem(), tag)
	case t.Kind() == reflect.Slice:
		return "[" + r.takes(t.Elem(), tag) + ", …]"
	case v.CanFloat():
		words = "number"
	case v.CanInt() || v.CanUint():
		words = "whole number"
	default:
		words = map[reflect.Kind]string{reflect.Bool: "`true`, `false`", reflect.String: "text", reflect.Struct: "section", reflect.Map: "mapping"}[t.Kind()]
	}
	for _, b := range bounds {
		if bound := tag.Get(b.tag); bound != "" {
			words += ", " + b.words + " " + bound
		}
	}
	return words
}
