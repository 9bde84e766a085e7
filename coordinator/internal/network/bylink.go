package network

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/random"
	"github.com/psimesh/psimesh/proto/section"
)

// ByLink gives each link a value. An entry of Between goes before the file, that before Within, and that before the default.
type ByLink[T section.Quantity] struct {
	Default   *section.Span[T]                                  `json:"default,omitempty" doc:"of every link that has no other: one value, or [low, high] that each draws from"`
	Within    *section.Span[T]                                  `json:"within,omitempty" doc:"of links within a group"`
	Between   map[section.Name]map[section.Name]section.Span[T] `json:"between,omitempty" doc:"from groups or agents to others, and back unless that is given too"`
	File      section.File                                      `json:"file,omitempty" doc:"a matrix with a row for each sender, or a graph whose links have the attribute"`
	Attribute section.Name                                      `json:"attribute,omitempty" doc:"the attribute or column of a graph's links"`
	Unit      string                                            `json:"unit,omitempty" doc:"of the file's numbers, such as ms or Mbit/s"`
	Layout    format.Layout                                     `json:"layout,omitzero" doc:"overrides what is told from a table's first rows"`
}

// linkValue returns the value of the link from one agent to another, if it has one.
type linkValue func(from, to int) (float64, bool)

// resolve returns the value of each link, by receiver. Measured may be nil. Where all says nothing, each has the usual value.
func (b ByLink[T]) resolve(key string, usual T, measured linkValue, setting Setting) ([][]float64, error) {
	g := setting.Graph
	groups, err := b.membership(setting)
	if err != nil {
		return nil, err
	}
	draws := random.NewKey(setting.Seed, "network."+key)
	values := make([][]float64, g.Agents())
	for to, neighbours := range g.Neighbours {
		values[to] = make([]float64, len(neighbours))
		for i, from := range neighbours {
			span, err := b.between(groups[from], groups[to])
			if err != nil {
				return nil, section.Errorf("between", "the link from %q to %q: %w", g.Names[from], g.Names[to], err)
			}
			if span == nil && measured != nil {
				if value, known := measured(from, to); known {
					values[to][i] = value
					continue
				}
			}
			if span == nil && b.Within != nil && shareGroup(groups[from], groups[to]) {
				span = b.Within
			}
			switch {
			case span != nil:
			case b.Default != nil:
				span = b.Default
			case measured == nil && b.Within == nil && b.Between == nil:
				span = &section.Span[T]{Low: usual, High: usual}
			default:
				return nil, fmt.Errorf("the link from %q to %q has no value; give it one, or add a default", g.Names[from], g.Names[to])
			}
			values[to][i] = float64(span.Low)
			if span.High > span.Low { // one draw serves both directions
				values[to][i] = section.Range{Low: float64(span.Low), High: float64(span.High)}.At(draws.At(min(from, to), max(from, to), 0).Rand().Float64())
			}
		}
	}
	return values, nil
}

// names are those that an agent goes by: its own, and then its groups'.
type names []section.Name

func shareGroup(a, b names) bool {
	return slices.ContainsFunc(a[1:], func(group section.Name) bool { return slices.Contains(b[1:], group) })
}

// membership counts only the groups that Between names or, if it names none, all.
func (b ByLink[T]) membership(setting Setting) ([]names, error) {
	g := setting.Graph
	groups := make([]names, g.Agents())
	for k, name := range g.Names {
		groups[k] = names{section.Name(name)}
	}
	named := map[section.Name]bool{}
	for from, row := range b.Between {
		named[from] = true
		for to := range row {
			named[to] = true
		}
	}
	namesGroup := slices.ContainsFunc(slices.Collect(maps.Keys(named)), func(name section.Name) bool { return setting.Groups[string(name)] != nil })
	if b.Within != nil && !namesGroup {
		if len(setting.Groups) == 0 {
			return nil, section.Errorf("within", "there are no groups; name some, as in groups: {eu: [0..9]}")
		}
		for group := range setting.Groups {
			named[section.Name(group)] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		if _, err := g.Index(name); err == nil {
			continue
		}
		members, err := setting.Groups.Expand([]section.Name{name})
		if err != nil {
			return nil, section.Within("between", err)
		}
		for _, member := range members {
			k, err := g.Index(member)
			if err != nil {
				return nil, section.Within("between", section.Unknown("agent or group", string(member), slices.Concat(slices.Sorted(maps.Keys(setting.Groups)), g.Names)))
			}
			groups[k] = append(groups[k], name)
		}
	}
	return groups, nil
}

// between returns the entry that fits a link best: one that names agents before one that names
// groups, and then one in the link's own direction. It is nil if none fits.
func (b ByLink[T]) between(senders, receivers names) (best *section.Span[T], err error) {
	bestFit, tied := 0, false
	consider := func(from, to section.Name, fit int) {
		span, given := b.Between[from][to]
		switch {
		case !given || fit < bestFit:
		case fit > bestFit:
			best = &span
			bestFit = fit
			tied = false
		case span != *best:
			tied = true
		}
	}
	for i, from := range senders {
		for j, to := range receivers {
			agentsNamed := 2 - min(i, 1) - min(j, 1)
			consider(from, to, 2*agentsNamed+2)
			consider(to, from, 2*agentsNamed+1)
		}
	}
	if tied {
		return nil, errors.New("two entries give it different values; give it one of its own")
	}
	return best, nil
}
