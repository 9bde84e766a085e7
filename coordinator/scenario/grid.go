package scenario

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// MaxRuns is the most that cases, sweeps and repeats may multiply to.
const MaxRuns = 1000

// comparison holds the keys that make several runs of one scenario.
type comparison struct {
	Cases   *node    `json:"cases,omitempty" doc:"names, each with its overrides; they are run and compared"`
	Sweep   *node    `json:"sweep,omitempty" doc:"dotted keys, each with a list of values; every combination is run, in every case"`
	Repeats int      `json:"repeats" min:"1" max:"1000" doc:"how many seeds, counted up from seed, to run everything with"`
	Figures []string `json:"figure,omitempty" doc:"the figures of the summary that a comparison draws; by default msd_db"`
	Best    string   `json:"best,omitempty" doc:"a swept key; the table and the curves keep each case's best value of it, by the first figure"`
	Plot    Plot     `json:"plot,omitzero" doc:"the size, limits and labels of a comparison's plots; see [comparisons](comparisons.md#plots-for-a-paper)"`
}

var comparisonKeys = keysOf(reflect.ValueOf(comparison{}))

func isComparisonKey(dotted string) bool {
	head, _, _ := strings.Cut(dotted, ".")
	return hasWord(comparisonKeys, head)
}

// Grid is the runs that a document asks for: each case, at each combination of
// swept values, with each seed.
type Grid struct {
	// Swept lists the swept keys, but for seed, whose values are repeats.
	Swept []string
	// Figures are the dotted keys of the summary that were chosen, if any.
	Figures []string
	// Best is the one of Swept whose best value is kept, if any.
	Best string
	Plot Plot

	base    *Document
	cases   []entry
	axes    []axis // that of seed comes last
	repeats int
}

// Variant is one run of a grid.
type Variant struct {
	Case     string   // empty where there are no cases
	Values   []string // those of the grid's swept keys, as they were typed
	Document *Document
}

// Grid reads the keys that make a comparison. Without them it has one run.
func (d *Document) Grid() (*Grid, error) {
	own, keys := &node{form: mapping}, comparison{Repeats: 1}
	g := &Grid{base: d.Clone()}
	g.base.sweeps, g.base.root.entries = nil, nil
	for _, e := range d.root.entries {
		if isComparisonKey(e.key) {
			own.entries = append(own.entries, e)
		} else {
			g.base.root.entries = append(g.base.root.entries, e)
		}
	}
	err := decoder{}.decodeStruct(own, reflect.ValueOf(&keys).Elem(), "")
	if err == nil {
		g.cases, err = readCases(keys.Cases)
	}
	if err == nil {
		g.axes, err = d.axes(keys.Sweep)
	}
	if err != nil {
		return nil, err
	}
	g.Figures = keys.Figures
	g.Plot = keys.Plot
	g.repeats = keys.Repeats
	runs := float64(max(len(g.cases), 1) * g.repeats)
	for _, a := range g.axes {
		runs *= float64(len(a.points))
		if !a.isSeed() {
			g.Swept = append(g.Swept, a.key)
		} else if g.repeats > 1 {
			return nil, a.place.errorf("", "sweep the seed or give repeats, not both")
		}
	}
	if runs > MaxRuns {
		return nil, place{source: d.root.place.source}.errorf("", "cases, sweeps and repeats multiply to %.15g runs, and the limit is %d; split the comparison", runs, MaxRuns)
	}
	g.Best, err = d.best(keys.Best, g.Swept)
	return g, err
}

// best finds a key among the swept ones. It lapses where a flag ended that sweep.
func (d *Document) best(key string, swept []string) (string, error) {
	if i := slices.IndexFunc(swept, func(other string) bool { return sameWord(other, key) }); i >= 0 {
		return swept[i], nil
	}
	if key == "" || d.isSet(key) || d.sweepDropped {
		return "", nil
	}
	place := d.root.child("best").place
	if len(swept) == 0 || sameWord(key, "seed") {
		return "", place.errorf("best", "want a key of sweep other than seed, such as strategy.step_size with sweep: {strategy.step_size: [0.01, 0.1]}")
	}
	return "", &Error{place, "best", section.Unknown("swept key", key, swept)}
}

// Only leaves out all cases but the named ones.
func (g *Grid) Only(names []string) error {
	var known []string
	for _, e := range g.cases {
		known = append(known, e.key)
	}
	for _, name := range names {
		switch {
		case len(known) == 0:
			return errors.New("the scenario has no cases to choose from")
		case !slices.Contains(known, name):
			return section.Unknown("case", name, known)
		}
	}
	g.cases = slices.DeleteFunc(slices.Clone(g.cases), func(e entry) bool { return !slices.Contains(names, e.key) })
	return nil
}

func readCases(written *node) ([]entry, error) {
	if written == nil {
		return nil, nil
	}
	if written.form != mapping {
		return nil, written.place.errorf("cases", "want names and their overrides, such as {fast: {strategy.step_size: 0.1}}, not %s", written.form)
	}
	for _, e := range written.entries {
		switch {
		case e.key == "":
			return nil, e.place.errorf("cases", "a case needs a name")
		case e.value.form != mapping && e.value.form != null:
			return nil, e.value.place.errorf(join("cases", e.key), "want overrides such as {subspace: {rank: 2}}, not %s", e.value.form)
		}
		if err := checkOverrides(e.value, join("cases", e.key)); err != nil {
			return nil, err
		}
	}
	return written.entries, nil
}

func checkOverrides(overrides *node, path string) error {
	for _, e := range overrides.entries {
		if isComparisonKey(e.key) {
			return e.place.errorf(path, "%s belongs at the top of the scenario", format.Quote(e.key))
		}
	}
	return nil
}

// Compares reports whether the grid is a comparison, and not just a run.
func (g *Grid) Compares() bool { return len(g.cases) > 0 || len(g.axes) > 0 || g.repeats > 1 }

// Repeats reports whether the grid has seeds of its own choosing.
func (g *Grid) Repeats() bool { return g.repeats > 1 || slices.ContainsFunc(g.axes, axis.isSeed) }

// Runs counts the variants.
func (g *Grid) Runs() int {
	runs := max(len(g.cases), 1) * g.repeats
	for _, a := range g.axes {
		runs *= len(a.points)
	}
	return runs
}

// Variant returns run i. Seeds vary fastest, and cases slowest. Over the
// scenario go the case, what accompanies the swept values, all that was Set,
// and the swept values themselves. Case and Values are there even with an error.
func (g *Grid) Variant(i int) (Variant, error) {
	v := Variant{Document: g.base.Clone()}
	repeat, i := i%g.repeats, i/g.repeats
	var layers []*node
	for _, a := range slices.Backward(g.axes) {
		p := a.points[i%len(a.points)]
		i /= len(a.points)
		layers = append(layers, p.with)
		v.Document.overrides = slices.Insert(v.Document.overrides, len(g.base.overrides), entry{key: a.key, place: a.place, value: p.value})
		if !a.isSeed() {
			v.Values = slices.Insert(v.Values, 0, p.value.String())
		}
	}
	if len(g.cases) > 0 {
		v.Case = g.cases[i].key
		layers = append(layers, g.cases[i].value)
	}
	root := v.Document.root
	for _, layer := range slices.Backward(layers) {
		if err := root.merge(layer); err != nil {
			return v, err
		}
	}
	for _, o := range v.Document.overrides {
		if err := root.put(o, false); err != nil {
			return v, err
		}
	}
	v.Document.overrides = nil
	return v, root.advanceSeed(repeat)
}

func (n *node) advanceSeed(by int) error {
	if by == 0 {
		return nil
	}
	var seed uint64 = defaultSeed
	written := cmp.Or(n.child("seed"), &node{place: n.place})
	err := decoder{}.decode(written, reflect.ValueOf(&seed).Elem(), "seed", "")
	n.store("seed", written.place, &node{place: written.place, form: scalar, text: strconv.FormatUint(seed+uint64(by), 10)})
	return err
}
