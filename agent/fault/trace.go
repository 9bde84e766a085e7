package fault

import (
	"cmp"
	"reflect"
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
	if err := t.dropRepeats(rows); err != nil {
		return nil, section.Within("file", err)
	}
	var episodes []Episode
	// A condition without an end holds until the next row that sets it in the same place.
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

// dropRepeats takes out of sorted rows what an earlier one says too, as in a table that lists both directions
// of each link. Conditions stack, so it would count twice. Directions that disagree are refused.
func (t *Trace) dropRepeats(rows []traceRow) error {
	type cell struct {
		row   *traceRow
		fault section.Choice[Fault]
	}
	latest := map[setting]cell{}
	for i := range rows {
		row := &rows[i]
		var kept []condition
		for _, c := range row.conditions {
			key := setting{row.place, c.column}
			last, found := latest[key]
			if found && last.row.start == row.start {
				if reflect.DeepEqual(last.fault, c.fault) && reflect.DeepEqual(last.row.end, row.end) {
					continue
				}
				if last.row.reversed != row.reversed {
					return format.Errorf(string(t.File), row.line, "line %d gives the other direction of this link another %s; "+
						"a row holds both ways unless the fault has one_way: true", last.row.line, c.column)
				}
			}
			latest[key] = cell{row, c.fault}
			kept = append(kept, c)
		}
		row.conditions = kept
	}
	return nil
}

// traceRow is one row of a trace.
type traceRow struct {
	line  int
	start Length
	end   *Length
	place
	reversed   bool // the table has the link's source and target the other way round
	conditions []condition
}

// setting is one column in one place.
type setting struct {
	place
	column string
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
