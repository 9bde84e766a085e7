package scenario

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/proto/section"
)

var allKinds = agent.AllKinds(agent.Kinds{}, true)

const ring = "graph: {kind: ring, agents: 5}\n"

// document reads text, and then flags: sweeps where they start with ~, and else sets.
func document(text string, flags ...string) (*Document, error) {
	d, err := Read(strings.NewReader(text), "s.yaml")
	for _, flag := range flags {
		if sweep, ok := strings.CutPrefix(flag, "~"); ok && err == nil {
			err = d.Sweep("--sweep", sweep)
		} else if err == nil {
			err = d.Set("--set", flag)
		}
	}
	return d, err
}

func decode(text string, flags ...string) (*Scenario, error) {
	d, err := document(text, flags...)
	if err != nil {
		return nil, err
	}
	return d.Decode(allKinds)
}

func mustDecode(t *testing.T, text string, flags ...string) *Scenario {
	t.Helper()
	s, err := decode(text, flags...)
	if err != nil {
		t.Fatalf("%s with %q: %v", text, flags, err)
	}
	return s
}

func encoded(t *testing.T, s *Scenario) string {
	t.Helper()
	data, err := s.Encode(func(f section.File) string { return string(f) })
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func same(a, b *Scenario) bool {
	x, y := *a, *b
	x.document = nil
	x.decoder = decoder{}
	y.document = nil
	y.decoder = decoder{}
	return reflect.DeepEqual(x, y)
}

func wantError(t *testing.T, err error, input any, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%.200q: got %.400v, want %q", input, err, phrase)
		}
	}
}

func TestErrorsNameThePlaceAndTheCause(t *testing.T) {
	for text, phrases := range map[string][]string{
		"":                                         {"s.yaml", "want a scenario"},
		"- 1":                                      {"not a list"},
		"rounds: 5":                                {"the key graph is missing"},
		ring + "round: 5":                          {"s.yaml:2:1", `did you mean "rounds"`, "2 | round: 5"},
		ring + "case: {a: {}}":                     {"s.yaml:2:1", `did you mean "cases"`},
		ring + "sweeps: {}":                        {`did you mean "sweep"`},
		ring + "rounds: 0":                         {"s.yaml:2:9: rounds", "at least 1", "forever"},
		ring + "trials: 1.5":                       {"want a whole number"},
		ring + "trials: 1,000":                     {"no comma"},
		ring + "seed: -1":                          {"from 0 up"},
		ring + "seed: 18446744073709551616":        {"too large"},
		ring + "seed: 1\nseed: 2":                  {"s.yaml:3:1", "already defined"},
		ring + "seed: 1\nSeed: 2":                  {"s.yaml:3:1", "given twice"},
		ring + "pace: 5":                           {"with its unit"},
		ring + "clock: real":                       {`unknown value "real"`, "realtime"},
		ring + "strategy: {step_size: 0,01}":       {"a stray 01"},
		ring + "strategy: {step_size: .nan}":       {"want a number"},
		ring + "strategy: {step_size=0.1}":         {"a colon and a space"},
		ring + "strategy: {step_size: 0}":          {"strategy.step_size", "above 0"},
		ring + "strategy: {knd: cta}":              {`did you mean "kind"`},
		ring + "strategy: [atc]":                   {"not a list"},
		ring + "strategy.step_size: 1":             {"write strategy: {step_size"},
		ring + "subspace: {rank: 2}":               {"consensus has no key", "laplacian"},
		ring + "weights: {kind: a, rule: b}":       {"given twice"},
		ring + "weights: optimum":                  {`did you mean "optimal"`},
		ring + "task: least-squares":               {"the key data is missing"},
		ring + "task: {noise_variance: [-1, 1]}":   {"s.yaml:2:24: task.noise_variance", "negative"},
		ring + "faults: [{kind: loss}]":            {"faults.0", "probability is missing"},
		ring + "task: {noise_variance: [null, 1]}": {"s.yaml:2:25", "empty"},
		ring + "task: {dim: '2'}":                  {"without quotes"},
		ring + "faults: [~]":                       {"faults.0", "empty"},
		ring + "observer: {agents: [a]}":           {"at least two"},
		ring + "observer: {agents: [a, [b]]}":      {"observer.agents.1"},
		ring + "observer: true":                    {"the keys are"},
		ring + "expect: {max: 1}":                  {"name the figure"},
		ring + "expect: {msd_db: {}}":              {"want a value"},
		ring + "expect:\n msd_db:\n  max: low":     {"s.yaml:4:8: expect.msd_db.max", "want a number"},
		ring + "expect: {a: {min: 2, max: 1}}":     {"nothing is at least 2"},
		ring + "---\n" + ring:                      {"second document"},
		ring + "task: *lms":                        {"no anchor"},
		ring + "task: &a {target: *a}":             {"no anchor"},
		ring + "task: {<<: 3}":                     {"<< takes"},
		ring + "task: !include t.yaml":             {"!include"},
		ring + "task:\n\tdim: 3":                   {"s.yaml:3", "indent with spaces"},
		ring + "rounds:\u00a05":                    {"s.yaml:2", "no-break space"},
		ring + "task: “lms”":                       {"curly"},
		"```yaml\n" + ring + "```":                 {"remove the ```"},
		"{\n// the network\n\"graph\": \"ring\"}":  {"s.yaml:2", "comments start with #"},
		"graph: net.edges":                         {"{file: "},
		"graph: {file: ''}":                        {"name of a file"},
		`graph: {file: "C:\data\net.edges"}`:       {"single quotes"},
		"graph: {kidn: ring}":                      {`did you mean "kind"`},
		"graph: {agents: 4}":                       {"name a kind"},
	} {
		_, err := decode(text)
		wantError(t, err, text, phrases...)
	}
}

func TestSpellingsOfOneScenario(t *testing.T) {
	const plain = ring + "rounds: 1000\nstrategy: {step_size: 0.5}\nfaults: [{kind: loss, probability: 0.1}, {kind: loss, probability: 0.1, from_round: 9}]\n"
	want := mustDecode(t, plain)
	const json = "{\n\t\"graph\": {\"kind\":\"ring\",\"agents\":5},\n\t\"rounds\":1e3,\"strategy\":{\"step_size\":5E-1},\n\t\"faults\": [\n\t\t" +
		`{"kind":"loss","probability":0.1},{"kind":"loss","probability":0.1,"from_round":9}],"observer":null` + "\n}"
	for _, text := range []string{
		json,
		"\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		strings.ReplaceAll(plain, "step_size: ", "step_size:"),
		"%YAML 1.2\n---\n" + plain + "...\n",
		plain + "cases:\nsweep: {}\nrepeats: 1\n",
		strings.NewReplacer("step_size", "Step-Size", "1000", "1_000", "ring", "'Ring'").Replace(plain),
		ring + "rounds: 1000\nstrategy: {step_size: .5}\nfaults:\n- &l {kind: loss, probability: 0.1}\n- {<<: *l, from_round: 9}",
		ring + "rounds: 1000\nstrategy: {step_size: .5}\nfaults:\n- &l {kind: loss, probability: &p 0.1}\n- <<: [{from_round: 9, probability: *p}, *l]",
	} {
		if got := mustDecode(t, text); !same(got, want) {
			t.Errorf("%s\nreads as\n%s", text, encoded(t, got))
		}
	}
}

func TestSet(t *testing.T) {
	const loss = "faults: [{kind: loss, probability: 0.1}]\n"
	for _, c := range []struct{ base, sets, want string }{
		{ring, "task.dim=3;seed=18446744073709551615", ring + "task: {dim: 3}\nseed: 18446744073709551615"},
		{ring + loss, "faults.0.probability=0.3", ring + "faults: [{kind: loss, probability: 0.3}]"},
		{ring + loss, "faults[0].probability=0.3", ring + "faults: [{kind: loss, probability: 0.3}]"},
		{ring + "faults: {kind: loss, probability: 0.1}", "faults.0.probability=0.3", ring + "faults: [{kind: loss, probability: 0.3}]"},
		{ring, "faults.0.kind=loss;faults.0.probability=0.1", ring + loss},
		{ring + loss, "faults.1={kind: delay, rounds: 2}", ring + "faults: [{kind: loss, probability: 0.1}, {kind: delay, rounds: 2}]"},
		{ring + loss, "faults.0.kind=delay;faults.0.rounds=2", ring + "faults: [{kind: delay, rounds: 2}]"},
		{ring + loss + "observer: {}", "faults=;observer=null", ring},
		{"graph: {kind: erdos-renyi, agents: 5, probability: 0.5}", "graph.kind=ring", ring},
		{ring, "graph.file=net.edges", "graph: {file: net.edges}"},
		{"graph: {file: net.edges}", "graph.kind=ring;graph.agents=5", ring},
		{ring, "graph.kind=coordinates;graph.file=xy.csv;graph.radius=1", "graph: {kind: coordinates, file: xy.csv, radius: 1}"},
		{ring + "strategy: {step_size: 0.2}", "strategy=cta", ring + "strategy: {kind: cta, step_size: 0.2}"},
		{ring + "strategy: {step_size: 0.2}", "strategy={kind: cta}", ring + "strategy: cta"},
		{ring + "weights: metropolis", "weights.rho=0.5", ring + "weights: {rule: metropolis, rho: 0.5}"},
		{ring + "weights: {rule: metropolis, rho: 0.5}", "weights.kind=optimal", ring + "weights: optimal"},
		{ring + "task: {target: {tau: 2}}", "task.target=smooth", ring + "task: {target: {kind: smooth, tau: 2}}"},
		{ring + "expect: {tomography.auc: {min: 0.9}}", "expect.tomography.auc.min=0.5", ring + "expect: {tomography: {auc: {min: 0.5}}}"},
		{ring + "expect: {links: 3, msd_db: {max: 0}}", "expect.links.max=5;expect.msd_db=", ring + "expect: {links: {max: 5}}"},
		{ring + "cases: {a: {trials: 2}}", "rounds=7;cases=", ring + "rounds: 7"},
	} {
		if got := mustDecode(t, c.base, strings.Split(c.sets, ";")...); !same(got, mustDecode(t, c.want)) {
			t.Errorf("%s with %s gives\n%s", c.base, c.sets, encoded(t, got))
		}
	}
	for sets, phrase := range map[string]string{
		"rounds":                         "want KEY=VALUE",
		"task..dim=1":                    "want a key such as",
		"task.dmi=1":                     `--set task.dmi=1: task: unknown key "dmi"`,
		"faults.3.probability=1":         "which has 1 entries",
		"faults.probability=1":           `unknown fault "probability"; choose from ["loss"]`,
		"faults.0.probability=2":         "at most 1",
		"task={":                         "not valid YAML",
		"strategy.stp=1;strategy=cta":    `unknown key "stp"`,
		"graph.kind=star;graph.reach=2":  "star has no key",
		strings.Repeat("a.", 99) + "b=1": "want a key such as",
	} {
		_, err := decode(ring+loss, strings.Split(sets, ";")...)
		wantError(t, err, sets, phrase)
	}
}

func TestNamesStayAsTyped(t *testing.T) {
	s := mustDecode(t, ring+"observer: {agents: [007, 1.50, 1e3, true, 0x1F, 1_0, -0, 2024-01-02, no, '#']}")
	want := []section.Name{"007", "1.50", "1e3", "true", "0x1F", "1_0", "-0", "2024-01-02", "no", "#"}
	if got := s.Observer.Agents.Names; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestALiveFaultReadsAsInTheScenario(t *testing.T) {
	for _, text := range []string{"{kind: cut, links: [[eu, us]]}", "{kind: cut, links: [[0..1, 5]]}", "{kind: crash, agents: [eu]}"} {
		s := mustDecode(t, "graph: {kind: ring, agents: 6}\ngroups: {eu: [0..2], us: [3..5]}\nfaults: ["+text+"]")
		if live, err := s.DecodeFault(text); err != nil || !reflect.DeepEqual(live, s.Faults[0]) {
			t.Errorf("%s reads as %+v, %v; want %+v", text, live.Value, err, s.Faults[0].Value)
		}
	}
}

func TestPathsAreRelativeToWhereTheyWereWritten(t *testing.T) {
	d, err := Read(strings.NewReader(`graph: {file: data\net.edges}`), filepath.Join("study", "s.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"study/data/net.edges", "here.edges"} {
		s, err := d.Decode(allKinds)
		if err != nil || s.Graph.Value.(*graph.File).File != section.File(filepath.FromSlash(want)) {
			t.Errorf("want %s: %v\n%s", want, err, encoded(t, s))
		}
		if err := d.Set("--set", "graph.file=here.edges"); err != nil {
			t.Fatal(err)
		}
	}
}

// tuned is a user's strategy, whose optional key has a default.
type tuned struct {
	learn.Strategy `json:"-"`
	Momentum       float64 `json:"momentum,omitempty"`
	Window         window  `json:"window"`
}

type window struct{ From, To int }

func (w *window) Validate() error {
	if w.To <= w.From {
		return section.Errorf("to", "must be after from")
	}
	return nil
}

func TestZeroIsNotAbsentAndDefaultsAreValidated(t *testing.T) {
	kinds := allKinds
	kinds.Strategies = append(slices.Clone(kinds.Strategies), section.Kind[learn.Strategy]{Name: "tuned", New: func() learn.Strategy { return &tuned{Momentum: 0.9} }})
	read := func(text string) (*Scenario, error) {
		d, err := document(text)
		if err != nil {
			t.Fatal(err)
		}
		return d.Decode(kinds)
	}
	_, err := read(ring + "strategy: tuned")
	wantError(t, err, "no window", "s.yaml:2", "strategy.window.to: must be after from")

	s, err := read(ring + "seed: 0\nstrategy: {kind: tuned, momentum: 0, window: {to: 1}}")
	if err != nil {
		t.Fatal(err)
	}
	again, err := read(encoded(t, s))
	if err != nil || again.Seed != 0 || again.Strategy.Value.(*tuned).Momentum != 0 {
		t.Errorf("%v\n%s", err, encoded(t, s))
	}
	if !s.Given("strategy.momentum") || s.Given("trials") {
		t.Error("Given confuses zero with absent")
	}
}

func TestLocate(t *testing.T) {
	s := mustDecode(t, ring+"observer:\n  agents: [a, b]", "trials=3")
	wantError(t, s.Locate(section.Errorf("observer.agents.1", "no")), "list", "s.yaml:3:15: observer.agents.1: no")
	wantError(t, s.Locate(section.Errorf("trials", "no")), "flag", "--set trials=3: trials: no")
	wantError(t, s.Locate(section.Errorf("weights", "no")), "default", "s.yaml: weights: no")
	if plain := errors.New("no"); !errors.Is(s.Locate(plain), plain) {
		t.Error("an error without a key was lost")
	}
}

func TestLimits(t *testing.T) {
	laughs, keys := "a0: &a0 [x, x, x, x, x, x, x, x]\n", ""
	for i := range 20 {
		laughs += fmt.Sprintf("a%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	for i := range maxSectionKeys + 1 {
		keys += fmt.Sprintf("k%d: 1\n", i)
	}
	for text, phrase := range map[string]string{
		strings.Repeat("#", MaxBytes+1): "at most 1048576 bytes",
		strings.Repeat("[", 10_000):     "levels deep",
		strings.Repeat("- ", 10_000):    "levels deep",
		strings.Repeat(keys, 11):        "at most 20000 keys",
		laughs:                          "aliases expand",
		keys:                            "at most 2000 keys",
	} {
		_, err := decode(text)
		wantError(t, err, text, phrase)
	}
}

// FuzzScenario demands that whatever is accepted is also written and read back unchanged.
func FuzzScenario(f *testing.F) {
	f.Add(ring+"observer: {agents: [007, b]}\nexpect: {msd_db: {max: -25}, status: completed}", "task.dim=[1, 2]")
	f.Add(ring+"faults:\n- &a {kind: cut, links: [[1, 2]], name: \"x\\ty\"}\n- <<: *a\ncases: {a: {strategy: cta}}", "~seed=1..2")
	f.Add(`{"graph":{"file":"a b.gml"},"task":{"kind":"exec","dim":2,"command":["x"],"params":{"a":[1.5,null,{"b":"1"}]}}}`, "pace=1ms")
	f.Add(ring+"sweep:\n  ? trials\n  : [1, {value: 2, rounds: !!str 5}]\ntask: |\n  lms", "repeats=2")
	f.Fuzz(func(t *testing.T, text, flag string) {
		scenarios, _ := variants(text, strings.ToValidUTF8(flag, ""))
		for _, s := range scenarios {
			if again := mustDecode(t, encoded(t, s)); !same(s, again) {
				t.Fatalf("%s\nreads back as\n%s", encoded(t, s), encoded(t, again))
			}
		}
	})
}
