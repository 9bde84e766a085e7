package scenario

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/psimesh/psimesh/examples"
	"github.com/psimesh/psimesh/proto/section"
)

func mustRead(t *testing.T, text string) *Document {
	t.Helper()
	d, err := Read(strings.NewReader(text), "s.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestTheSchemaAgreesWithTheDecoder(t *testing.T) {
	text, err := Schema(allKinds)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	compiler := jsonschema.NewCompiler()
	if err != nil || compiler.AddResource("schema.json", parsed) != nil {
		t.Fatal(err)
	}
	validator, err := compiler.Compile("schema.json")
	if err != nil {
		t.Fatal(err)
	}
	const ring = "graph: {kind: ring, agents: 4}\n"
	good := []string{
		"graph: {file: a.csv, ends: [0, 2], layout: {separator: tab}}\nweights: optimal\nrounds: forever\npace: 1.5ms\nseed:",
		ring + "task: {dim: [1, 2, 2, 1], noise_variance: [0.1, 0.2]}\nfaults: {kind: loss, probability: 0.1}\nweights: {file: w.csv}",
		"graph: {kind: ring}\nsweep: {graph.agents: [3, 4]}",
	}
	for _, name := range examples.Names() {
		example, _ := examples.Text(name)
		good = append(good, example)
	}
	for _, scenario := range good {
		d := mustRead(t, scenario)
		if err := validator.Validate(d.root.plain()); err != nil {
			t.Errorf("%.80s: %v", scenario, err)
		}
		// What a run folder keeps has every default filled in.
		if s, err := d.Decode(allKinds); err == nil {
			full, _ := s.Encode(func(f section.File) string { return string(f) })
			if err := validator.Validate(mustRead(t, string(full)).root.plain()); err != nil {
				t.Errorf("%s: %v", full, err)
			}
		}
	}
	for _, scenario := range []string{
		"rounds: 5", "graph: {kind: rign, agents: 4}", "graph: {kind: ring}", "graph: {agents: 4}", "graph: {kind: ring, agents: 0}",
		"graph: {kind: ring, agents: 4, probability: 0.5}", "graph: {file: a.csv, format: pdf}",
		ring + "round: 5", ring + "rounds: 1.5", ring + "clock: fast", ring + "pace: 5", ring + "task: {ridge: 1}", ring + "weights: best",
		ring + "task: {kind: logistic}", ring + "faults: [{kind: loss, probability: 2}]", ring + "observer: {tapz: 3}",
	} {
		d := mustRead(t, scenario)
		if _, err := d.Decode(allKinds); err == nil || validator.Validate(d.root.plain()) == nil {
			t.Errorf("%s: the decoder says %v, and the schema %v", scenario, err, validator.Validate(d.root.plain()))
		}
	}
}

func TestParamsFollowTheCoreSchema(t *testing.T) {
	const start = "graph: {kind: ring, agents: 4}\ntask:\n  kind: exec\n  command: [x]\n  dim: 1\n  params:\n"
	d := mustRead(t, start+"    <<: {N: 1, n: 0}\n    n: 2\n    all: [False, TRUE, tRUE, no, +5, 0x10, 0o17, 010, .5, 1e3, 1_000, '5', inf, Null]\n")
	if err := d.Set("--set", "task.params.ALL=3"); err != nil {
		t.Fatal(err)
	}
	s, err := d.Decode(allKinds)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]any{"N": 1.0, "n": 2.0, "ALL": 3.0, "all": []any{false, true, "tRUE", "no", 5.0, 16.0, 15.0, 10.0, 0.5, 1000.0, "1_000", "5", "inf", nil}}
	if got := reflect.ValueOf(s.Task.Value).Elem().FieldByName("Params").Interface(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	if _, err := mustRead(t, start+"    a: [-.inf]").Decode(allKinds); err == nil || !strings.Contains(err.Error(), "finite") {
		t.Errorf("got %v", err)
	}
}
