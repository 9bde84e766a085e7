package schedule

import (
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/proto/plan"
)

// timelines follows the outages among a fault's parts. It makes each timeline when it is first asked for.
type timelines map[*part]timeline

type timeline struct {
	fault.Timeline
	from int // the fault's first round, which the course of churn and the like depends on
}

func outagesOf(parts []*part) []*part {
	isOther := func(p *part) bool { return !does[fault.Outage](p) }
	if !slices.ContainsFunc(parts, isOther) {
		return parts
	}
	return slices.DeleteFunc(slices.Clone(parts), isOther)
}

// absent returns all that some parts take away in a round, and the next round in which that may differ.
func (t timelines) absent(parts []*part, from, round int) (all fault.Absence, next int) {
	next = plan.Forever
	parts = outagesOf(parts)
	for _, p := range parts {
		absent, change := t.of(p, from)(round)
		if len(parts) == 1 {
			return absent, change
		}
		all.Agents = append(all.Agents, absent.Agents...)
		all.Links = append(all.Links, absent.Links...)
		next = min(next, change)
	}
	return distinct(all), next
}

func (t timelines) of(p *part, from int) fault.Timeline {
	if known, ok := t[p]; ok && known.from == from {
		return known.Timeline
	}
	// Neither step can fail, since both were taken when the part was made.
	choice, _ := clone(p.choice)
	choice.Value.Common().FromRound = from
	made, _ := choice.Value.(fault.Outage).Timeline(p.network)
	t[p] = timeline{made, from}
	return made
}
