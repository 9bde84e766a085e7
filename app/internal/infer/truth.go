package infer

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/format"
)

// matchTruth finds each series in the true graph: by name or, failing that, by position.
func (f *feeder) matchTruth(named bool) error {
	truth, names := f.options.Truth, f.taps.Names
	f.note(truth.Notes...)
	has := func(name string) bool { return slices.Contains(truth.Names, name) }
	if !named || !slices.ContainsFunc(names, has) {
		first := 0
		if !has("0") && has(strconv.Itoa(len(names))) {
			first = 1
		}
		names = graph.Numbered(first + len(names))[first:]
		if !slices.ContainsFunc(names, has) {
			return fmt.Errorf("none of the series %s is in the true graph, whose agents are %s", format.List(f.taps.Names), format.List(truth.Names))
		}
		f.notef("the true graph is taken to name the series by their position, from %d", first)
	}
	// A list of links leaves out the agents that have none.
	all := slices.Clone(truth.Names)
	for _, name := range names {
		if !has(name) {
			all = append(all, name)
		}
		f.taps.Agents = append(f.taps.Agents, slices.Index(all, name))
	}
	if absent := all[len(truth.Names):]; len(absent) > 0 {
		f.notef("not in the true graph, and so taken to have no link: %s", format.List(absent))
	}
	f.truth = graph.New(all, truth.Links(), truth.Directed)
	return nil
}
