package graph

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/num"
)

// MaxNameBytes bounds an agent's name.
const MaxNameBytes = 1000

// builder gathers a file's agents and links in the order in which they appear.
type builder struct {
	names     []string
	places    map[string]int
	positions [][]float64 // nil for an agent that has none
	spherical bool        // all are longitudes and latitudes
	links     []Link
	weights   []float64 // of the links
	weighed   bool      // whether the file gave any
	zeros     []Link    // those of weight 0, which are not among links
	unweighed []int     // the places in links of those without a weight, in rising order
	directed  bool
	notes     []string
}

// agent returns the place of the named agent, and adds it if it is new.
func (d *builder) agent(name string) (int, error) {
	k, known := d.places[name]
	switch {
	case known:
		return k, nil
	case name == "":
		return 0, errors.New("an agent's name is missing")
	case len(name) > MaxNameBytes:
		return 0, fmt.Errorf("the name %s is longer than the limit of %d bytes", format.Quote(name), MaxNameBytes)
	case !utf8.ValidString(name):
		return 0, fmt.Errorf("the name %s is not UTF-8; save the file as UTF-8", format.Quote(name))
	case len(d.names) == MaxAgents:
		return 0, fmt.Errorf("there are more than the limit of %d agents", MaxAgents)
	case d.places == nil:
		d.places = map[string]int{}
	}
	d.places[name] = len(d.names)
	d.names = append(d.names, name)
	d.positions = append(d.positions, nil)
	return len(d.names) - 1, nil
}

// declare adds an agent that must be new.
func (d *builder) declare(name string, position []float64) error {
	if _, known := d.places[name]; known {
		return fmt.Errorf("two agents are named %s", format.Quote(name))
	}
	k, err := d.agent(name)
	if err == nil {
		d.positions[k] = position
	}
	return err
}

func (d *builder) link(from, to string, weight float64) error {
	l, fromErr := d.agent(from)
	k, toErr := d.agent(to)
	return cmp.Or(fromErr, toErr, d.join(l, k, weight))
}

// join adds a link, unless its weight is 0. NaN stands for no weight.
func (d *builder) join(from, to int, weight float64) error {
	if len(d.links) == 2*MaxLinks { // a file may list both directions
		return fmt.Errorf("there are more than the limit of %d links", MaxLinks)
	}
	link := Link{From: from, To: to}
	d.weighed = d.weighed || !math.IsNaN(weight)
	if weight == 0 {
		d.zeros = append(d.zeros, link)
		return nil
	}
	if math.IsNaN(weight) {
		d.unweighed = append(d.unweighed, len(d.links))
		weight = 1
	}
	d.links = append(d.links, link)
	d.weights = append(d.weights, weight)
	return nil
}

// means returns the mean of the weights that each link was given.
func (d *builder) means() map[Link]float64 {
	sums, counts := map[Link]float64{}, map[Link]float64{}
	for i, link := range d.links {
		if _, unweighed := slices.BinarySearch(d.unweighed, i); !unweighed {
			sums[link] += d.weights[i]
			counts[link]++
		}
	}
	for _, link := range d.zeros {
		counts[link]++
	}
	for link, count := range counts {
		sums[link] /= count
	}
	return sums
}

func (d *builder) notef(file, note string, args ...any) {
	d.notes = append(d.notes, format.Printable(file)+": "+fmt.Sprintf(note, args...))
}

// noteLeftOut tells of what the file held and the graph does not, and of names that may be one.
func (d *builder) noteLeftOut(g *Graph, file string) {
	if len(d.zeros) > 0 {
		d.notef(file, "left out %s with a weight or flag of 0", format.Count(len(d.zeros), "link"))
	}
	if g.Weights != nil && len(d.unweighed) > 0 {
		d.notef(file, "took 1 for the weight of %s without one", format.Count(len(d.unweighed), "link"))
	}
	listed := len(d.links)
	d.links = slices.DeleteFunc(d.links, func(l Link) bool { return l.From == l.To })
	if loops := listed - len(d.links); loops > 0 {
		d.notef(file, "left out %s from an agent to itself", format.Count(loops, "link"))
	}
	// A link that is listed once in each direction is no repeat.
	slices.SortFunc(d.links, func(a, b Link) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	if repeats := len(d.links) - len(slices.Compact(d.links)); repeats > 0 {
		d.notef(file, "merged %s", format.Count(repeats, "repeated link"))
	}
	if note := format.LookAlikes("agents", d.names); note != "" {
		d.notef(file, "%s", note)
	}
	g.Notes = d.notes
}

// graph orders the agents by number if all their names are integers.
func (d *builder) graph() *Graph {
	order := num.UpTo(len(d.names))
	if !slices.ContainsFunc(d.names, func(name string) bool { return !isInteger(name) }) {
		slices.SortStableFunc(order, func(a, b int) int { return compareIntegers(d.names[a], d.names[b]) })
	}
	names := make([]string, len(order))
	positions := make([][]float64, len(order))
	place := make([]int, len(order))
	for k, old := range order {
		names[k] = d.names[old]
		positions[k] = d.positions[old]
		place[old] = k
	}
	for i, link := range d.links {
		d.links[i] = Link{From: place[link.From], To: place[link.To]}
	}
	g := New(names, d.links, d.directed)
	if slices.ContainsFunc(d.weights, func(w float64) bool { return w != 1 }) {
		g.setWeights(d.links, d.weights)
	}
	if !slices.ContainsFunc(positions, func(p []float64) bool { return p == nil }) {
		g.Positions, g.Spherical = positions, d.spherical
	}
	g.Notes = d.notes
	return g
}

func isInteger(name string) bool {
	_, err := strconv.Atoi(name)
	return err == nil || errors.Is(err, strconv.ErrRange)
}

// compareIntegers works on the digits, since ids may be too long for an int.
func compareIntegers(a, b string) int {
	negativeA, negativeB := a[0] == '-', b[0] == '-'
	a, b = strings.TrimLeft(a, "+-0"), strings.TrimLeft(b, "+-0")
	switch size := cmp.Or(len(a)-len(b), strings.Compare(a, b)); {
	case negativeA && negativeB:
		return -size
	case negativeA:
		return -1
	case negativeB:
		return 1
	default:
		return size
	}
}
