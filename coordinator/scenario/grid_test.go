package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/agent/fault"
)

// variants decodes every run. Each scenario's name is its case and its values.
func variants(text string, flags ...string) ([]*Scenario, error) {
	d, err := document(text, flags...)
	if err != nil {
		return nil, err
	}
	grid, err := d.Grid()
	if err != nil {
		return nil, err
	}
	var scenarios []*Scenario
	for i := range grid.Runs() {
		v, err := grid.Variant(i)
		if err != nil {
			return nil, err
		}
		v.Document.Name = v.Case + fmt.Sprint(v.Values)
		s, err := v.Document.Decode(allKinds)
		if err != nil {
			return nil, err
		}
		scenarios = append(scenarios, s)
	}
	return scenarios, nil
}

func TestCasesSweepsAndRepeatsMultiply(t *testing.T) {
	const cases = "cases: {b: {trials: 2, rounds: 3}, 007: }\n"
	const linked = "sweep: {trials: [1, {value: 2, rounds: 9}]}\n"
	for _, c := range []struct{ text, flags, want string }{ // name seed/rounds/trials
		{cases, "", "b[] 1/3/2, 007[] 1/2000/1"},
		{cases, "trials=5;seed=7;repeats=2", "b[] 7/3/5, b[] 8/3/5, 007[] 7/2000/5, 007[] 8/2000/5"},
		{cases, "~rounds=4,5", "b[4] 1/4/2, b[5] 1/5/2, 007[4] 1/4/1, 007[5] 1/5/1"},
		{cases, "cases.b.rounds=8;cases.c={seed: 3}", "b[] 1/8/2, 007[] 1/2000/1, c[] 3/2000/1"},
		{"", "~seed=5..6;~rounds=[1,2];~trials=3", "[1 3] 5/1/3, [1 3] 6/1/3, [2 3] 5/2/3, [2 3] 6/2/3"},
		{linked, "", "[1] 1/2000/1, [2] 1/9/2"},
		{linked, "rounds=4", "[1] 1/4/1, [2] 1/4/2"},
		{linked, "~trials=2.0,3", "[2.0] 1/9/2, [3] 1/2000/3"},
		{linked, "trials=6", "[] 1/2000/6"},
		{"sweep: {seed: [1, 2]}", "seed=9", "[] 9/2000/1"},
		{"sweep: {task: {dim: [[1, 2], 3]}}", "", "[[1, 2]] 1/2000/1, [3] 1/2000/1"},
		{"", "~strategy={kind: cta},atc", "[{kind: cta}] 1/2000/1, [atc] 1/2000/1"},
	} {
		scenarios, err := variants(ring+c.text, strings.FieldsFunc(c.flags, func(r rune) bool { return r == ';' })...)
		var got []string
		for _, s := range scenarios {
			got = append(got, fmt.Sprintf("%s %d/%d/%d", s.Name(), s.Seed, s.Rounds, s.Trials))
		}
		if err != nil || strings.Join(got, ", ") != c.want {
			t.Errorf("%s with %s: %q, %v; want %s", c.text, c.flags, got, err, c.want)
		}
	}
}

func TestCasesMergeSectionsAndLeaveEachOtherAlone(t *testing.T) {
	got, err := variants(ring + `
strategy: {step_size: 0.2}
subspace: {kind: laplacian, rank: 3}
weights: metropolis
faults: [{kind: loss, probability: 0.1}]
cases:
  a: {subspace: {rank: 1}, strategy: cta, faults.0.probability: 0.5, weights: {rho: 0.5}}
  b: {subspace.kind: consensus, faults: {kind: delay, rounds: 1}, weights.lambda: 0.5, weights.rule: laplacian}
  c:`)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{
		"strategy: {kind: cta, step_size: 0.2}\nsubspace: {kind: laplacian, rank: 1}\nweights: {rho: 0.5}\nfaults: [{kind: loss, probability: 0.5}]",
		"strategy: {step_size: 0.2}\nweights: {rule: laplacian, lambda: 0.5}\nfaults: [{kind: delay, rounds: 1}]",
		"strategy: {step_size: 0.2}\nsubspace: {kind: laplacian, rank: 3}\nweights: metropolis\nfaults: [{kind: loss, probability: 0.1}]",
	} {
		if !same(got[i], mustDecode(t, ring+want)) {
			t.Errorf("case %s is\n%s", got[i].Name(), encoded(t, got[i]))
		}
	}
}

func TestBadComparisonsAreRefused(t *testing.T) {
	for _, c := range []struct{ text, flags, phrase string }{
		{"cases: [a, b]", "", "s.yaml:2:8: cases: want names"},
		{"cases: {a: 3}", "", "cases.a: want overrides"},
		{"cases: {'': }", "", "needs a name"},
		{"cases: {a: {sweep: {}}}", "", "belongs at the top"},
		{"cases:\n  a: {trails: 2}", "", `s.yaml:3:7: unknown key "trails"; did you mean "trials"`},
		{"strategy: {stepsize: 1}\ncases: {a: {strategy.kind: cta}}", "", `unknown key "stepsize"`},
		{"sweep: [1, 2]", "", "want keys and their values"},
		{"sweep: {trials: []}", "", "at least one value"},
		{"repeats: 0", "", "at least 1"},
		{"repeats: 2", "~seed=1,2", "not both"},
		{"", "~trials", "want KEY=VALUE,VALUE"},
		{"", "~trials=1,x", `--sweep trials=1,x: trials: want a number, not "x"`},
		{"", "~strategy.step_size=0,01,0,02", "write decimals with a point"},
		{"", "~trials=1,2;~trials=3", "swept twice"},
		{"", "~trials=1,2;trials=3", "both set and swept"},
		{"", "~repeats=1,2", "cannot be swept"},
		{"", "~seed=1..999999999", "the limit is 1000"},
		{"repeats: 10", "~rounds=1..101", "1010 runs, and the limit is 1000"},
	} {
		_, err := variants(ring+c.text, strings.FieldsFunc(c.flags, func(r rune) bool { return r == ';' })...)
		wantError(t, err, c.text+c.flags, c.phrase)
	}
	_, err := decode(ring + "repeats: 2")
	wantError(t, err, "repeats", "comparison of 2 runs")
}

func TestOverridesFindFaultsByName(t *testing.T) {
	const faults = ring + `faults:
  - {kind: loss, probability: 0.1}
  - {kind: loss, probability: 0.2, name: storm.1}
  - {kind: loss, probability: 0.3}
`
	for _, c := range []struct{ text, flag, want string }{
		{faults, "faults.loss-2.probability=0.9", "0.1 0.2 0.9"},
		{faults, "faults.storm.1.probability=0.9", "0.1 0.9 0.3"},
		{faults, "faults.loss=", "0.1 off 0.2 0.3"},
		{faults, "~faults.loss.probability=0.5,0.6", "0.5 0.2 0.3 0.6 0.2 0.3"},
		{faults + "cases: {a: {faults: {loss-2: {probability: 0.7}}}, b: {faults.loss.disabled: true}}", "seed=1", "0.1 0.2 0.7 0.1 off 0.2 0.3"},
		{ring + "faults: {kind: loss, probability: 0.1}", "faults.loss.probability=0.4", "0.4"},
		{ring + "faults: {kind: loss, probability: 0.1}", "faults.probability=0.4", "0.4"},
	} {
		scenarios, err := variants(c.text, c.flag)
		var got []string
		for _, s := range scenarios {
			for _, f := range s.Faults {
				got = append(got, fmt.Sprint(f.Value.(*fault.Loss).Probability))
				if f.Value.Common().Disabled {
					got = append(got, "off")
				}
			}
		}
		if err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s with %s: %q, %v; want %s", c.text, c.flag, got, err, c.want)
		}
	}
}
