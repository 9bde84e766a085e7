package scenario

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

var oddStrings = []string{
	"a", "007", "1.50", "1e3", "null", "~", "true", "no", "nan", "inf", "-", "- x", "a: b", "a #b", "a,b", "[a]", "{a}", "*a", "&a", "!a", "%a", "@a", "`a", "|", ">", "?",
	"<<", "---", "it's", `"q"`, " lead", "trail ", "two  spaces", "tab\there", "line\nbreak", "\r", "\x00\x1b\x7f", "\u0085\u00a0\u2028\ufeff", "é“ψ”", "😀", "<b>&", "// x", "a/b.csv", "a.", "a-",
}

var oddFloats = []float64{0, 1, 2, 0.5, 0.1 + 0.2, 1.0 / 3, 1e-7, 5e-324, 1e21, math.MaxFloat64, -2.5, 1 - 0x1p-53, 123456789.125}

// generator writes values for a type, as a user might in JSON.
type generator struct {
	*rand.Rand
	decoder
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func (in generator) value(t reflect.Type, tag reflect.StructTag) any {
	text, number := pick(in.Rand, oddStrings...), pick(in.Rand, oddFloats...)
	switch {
	case t == reflect.TypeFor[Expectations]():
		return map[string]any{"msd_db": map[string]any{"max": number}, "tomography.verdict": text, "settled": true, "links": number}
	case t == reflect.TypeFor[Taps]():
		return pick[any](in.Rand, "all", 7, []string{text, "b"})
	case t == reflect.TypeFor[section.Rate]():
		return pick(in.Rand, "100Mbit/s", "2.5 kB/s", "1e9bps", "0.1bit/s")
	case readsItself(t):
		return pick[any](in.Rand, number, 3, []float64{number, number + 1}, []int{1, 2}, "all", "forever", "1h2m3.000000004s")
	case tag.Get("enum") != "":
		return pick(in.Rand, strings.Split(tag.Get("enum"), ",")...)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return in.value(t.Elem(), tag)
	case reflect.Struct:
		return in.section(reflect.Zero(t))
	case reflect.Slice:
		return []any{in.value(t.Elem(), tag), in.value(t.Elem(), tag)}[:pick(in.Rand, 0, 1, 2, 2, 2)]
	case reflect.Map:
		return map[string]any{"k": text, "List": []any{number, nil, true, map[string]any{"x": text}}, "a b": number}
	case reflect.String:
		return pick(in.Rand, text, text+`\`+text)
	case reflect.Bool:
		return in.IntN(2) == 0
	case reflect.Float64:
		return pick(in.Rand, number, in.Float64())
	case reflect.Uint64:
		return in.Uint64()
	}
	return pick(in.Rand, 0, 1, 2, 4, 6, 1000)
}

func (in generator) section(v reflect.Value) map[string]any {
	values, share := map[string]any{}, in.Float64()
	for _, f := range fieldsOf(v) {
		if _, isChoice := in.choosers[f.value.Type()]; !isChoice && f.key != "faults" && (in.Float64() < share || f.tag.Get("required") != "") {
			values[f.key] = in.value(f.value.Type(), f.tag)
		}
	}
	return values
}

// tables returns the top-level keys that choose a kind.
func tables(d decoder) map[string]chooser {
	found := map[string]chooser{}
	for _, f := range fieldsOf(reflect.ValueOf(Scenario{})) {
		t := f.value.Type()
		if t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if c, ok := d.choosers[t]; ok {
			found[f.key] = c
		}
	}
	return found
}

// roundTrips tries invented scenarios until enough of them were valid.
func roundTrips(t *testing.T, invent func() map[string]any) {
	t.Helper()
	const tries = 5000
	wanted := testkit.Size(5, 25)
	valid := 0
	var refusal error
	for i := 0; i < tries && valid < wanted; i++ {
		values := map[string]any{"graph": map[string]any{"kind": "ring", "agents": 5}}
		maps.Copy(values, invent())
		text, _ := json.Marshal(values)
		s, err := decode(string(text))
		if err != nil {
			refusal = err
			if strings.Contains(err.Error(), "not valid YAML") {
				t.Fatalf("%s: %v", text, err)
			}
			continue
		}
		valid++
		if again := mustDecode(t, encoded(t, s)); !same(s, again) {
			t.Fatalf("%s\nis written as\n%s\nand reads back as\n%s", text, encoded(t, s), encoded(t, again))
		}
		for _, f := range s.Faults {
			line, _ := s.EncodeFault(f)
			if again, err := s.DecodeFault(line); err != nil || !reflect.DeepEqual(f, again) || strings.Contains(line, "\n") {
				t.Fatalf("the fault %s reads back as %+v, %v", line, again.Value, err)
			}
		}
	}
	if valid < wanted {
		t.Errorf("only %d of %d were valid; the last refusal: %v", valid, tries, refusal)
	}
}

func TestEveryKindSurvivesEncoding(t *testing.T) {
	d := newDecoder(allKinds)
	for key, c := range tables(d) {
		for _, kind := range c.names {
			t.Run(key+"/"+kind, func(t *testing.T) {
				in := generator{rand.New(rand.NewPCG(1, 2)), d}
				roundTrips(t, func() map[string]any {
					values := in.section(c.defaults(kind))
					values[c.key] = kind
					return map[string]any{key: values}
				})
			})
		}
	}
	in := generator{rand.New(rand.NewPCG(1, 2)), d}
	for range 4 {
		roundTrips(t, func() map[string]any { return in.section(reflect.ValueOf(Scenario{})) })
	}
}

// The round trip starts from a decoded scenario, so this checks the first reading against the values themselves.
func TestOddValuesAreReadAndWrittenExactly(t *testing.T) {
	s := mustDecode(t, ring+"observer: {}")
	for _, name := range oddStrings {
		s.Observer.Agents.Names = append(s.Observer.Agents.Names, section.Name(name))
	}
	s.Expect = Expectations{}
	for i, x := range oddFloats {
		s.Expect["x"+strconv.Itoa(i)] = Expectation{Min: &x, Equals: x}
	}
	for i, text := range oddStrings {
		s.Expect[fmt.Sprint("s", i)] = Expectation{Equals: text}
	}
	if again := mustDecode(t, encoded(t, s)); !same(s, again) {
		t.Errorf("%s\nreads back as\n%s", encoded(t, s), encoded(t, again))
	}
}

// Sections reach the hosts as JSON, where a zero that is left out would turn into its default.
func TestOptionalKeysHaveNoDefault(t *testing.T) {
	d := newDecoder(allKinds)
	var check func(path string, v reflect.Value)
	check = func(path string, v reflect.Value) {
		for _, f := range fieldsOf(v) {
			if f.optional && !f.value.IsZero() {
				t.Errorf("%s.%s is omitted when zero, yet its default is %v", path, f.key, f.value)
			}
			if d.isSection(f.value.Type()) {
				check(join(path, f.key), f.value)
			}
		}
	}
	for key, c := range tables(d) {
		for _, kind := range c.names {
			check(key+"/"+kind, c.defaults(kind))
		}
	}
}
