package fault

import (
	"cmp"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// Trace plays a table of outages or link conditions. Each row says when, where and what.
type Trace struct {
	Window
	Return
	File   section.File  `json:"file" required:"true" doc:"the table; see [its columns](faults.md#traces)"`
	Unit   string        `json:"unit,omitempty" enum:"rounds,ms,s,min,h" doc:"of the starts, ends and lengths that have none in their cell or heading"`
	OneWay bool          `json:"one_way,omitempty" doc:"a row for a link hits only what its source sends to its target"`
	Layout format.Layout `json:"layout,omitzero" doc:"how the table is written, where that cannot be told"`
}

// Describe implements Describer.
func (t *Trace) Describe() string {
	return "the rows of " + format.Quote(string(t.File)) + " are played"
}

// Disturbs implements Fault. Each episode speaks for itself.
func (*Trace) Disturbs() learn.Disturbance { return 0 }

// Episodes implements Script.
func (t *Trace) Episodes(files section.Files) ([]Episode, error) {
	rows, err := t.read(files)
	if err != nil {
		return nil, section.Within("file", err)
	}
	slices.SortStableFunc(rows, func(a, b traceRow) int { return cmp.Compare(a.start.N, b.start.N) })
	var episodes []Episode
	// A condition without an end holds until the next row that sets it in the same place.
	type setting struct {
		place
		column string
	}
	open := map[setting]int{}
	for _, row := range rows {
		for _, c := range row.conditions {
			key := setting{row.place, c.column}
			if i, found := open[key]; found {
				episodes[i].End = &row.start
				delete(open, key)
			}
			if c.fault.Value == nil {
				continue
			}
			if row.end == nil {
				open[key] = len(episodes)
			}
			blame := func(err error) error {
				return section.Within("file", format.Errorf(string(t.File), row.line, "%v", err))
			}
			episodes = append(episodes, Episode{Fault: c.fault, Start: row.start, End: row.end, Blame: blame})
		}
	}
	return episodes, nil
}

// traceRow is one row of a trace.
type traceRow struct {
	line  int
	start Length
	end   *Length
	place
	conditions []condition
}

// place is an agent, a link or, if empty, the whole network.
type place struct{ agent, source, target section.Name }

// condition is what one cell sets. Its fault is empty if all is well.
type condition struct {
	column string
	fault  section.Choice[Fault]
}

func (t *Trace) links(p place) LinkScope {
	switch {
	case p.agent != "":
		return LinkScope{Agents: []section.Name{p.agent}, Direction: DirectionBoth}
	case p.source == "":
		return LinkScope{Direction: DirectionBoth}
	case t.OneWay:
		return LinkScope{Links: [][]section.Name{{p.source, p.target}}, Direction: DirectionOut}
	}
	return LinkScope{Links: [][]section.Name{{p.source, p.target}}, Direction: DirectionBoth}
}

func (t *Trace) outage(p place) section.Choice[Fault] {
	if p.agent != "" {
		return section.Choice[Fault]{Kind: "crash", Value: &Crash{AgentScope: AgentScope{Agents: []section.Name{p.agent}}, Return: t.Return}}
	}
	return t.cut(p)
}

func (t *Trace) cut(p place) section.Choice[Fault] {
	return section.Choice[Fault]{Kind: "cut", Value: &Cut{LinkScope: t.links(p)}}
}
