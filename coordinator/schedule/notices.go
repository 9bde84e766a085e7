package schedule

import (
	"bytes"
	"slices"

	"github.com/psimesh/psimesh/proto/plan"
)

// notify works out what agents must know of an amended fault in a round, and reports whether that is news.
// Of an intermittent one they know only what acts now and in the next round, so it can go on for ever.
func (e *entry) notify(round int) bool {
	if !e.amended {
		return false
	}
	var faults []plan.Fault
	if e.timetable.intermittent() {
		parts := slices.Concat(e.acting, e.at(round+1))
		slices.SortFunc(parts, byPlace)
		for _, p := range slices.Compact(parts) {
			from := e.From
			if _, acts := slices.BinarySearchFunc(e.acting, p, byPlace); !acts {
				from = round + 1
			}
			faults = append(faults, p.during(from, plan.Forever))
		}
	} else {
		faults = append(faults, e.whole)
	}
	faults = slices.DeleteFunc(faults, func(f plan.Fault) bool { return !f.Self && !f.Links && f.Targets == nil })
	news := !slices.EqualFunc(e.noticed, faults, sameFault)
	e.noticed = faults
	return news
}

func sameFault(f, g plan.Fault) bool {
	return f.Index == g.Index && f.Name == g.Name && f.From == g.From && f.To == g.To && f.Self == g.Self && f.Links == g.Links &&
		bytes.Equal(f.Section.JSON, g.Section.JSON) && slices.EqualFunc(f.Targets, g.Targets, sameTarget)
}

func sameTarget(a, b plan.Target) bool {
	return a.Agent == b.Agent && a.Self == b.Self && slices.Equal(a.Senders, b.Senders)
}

// amendedFaults returns an agent's part of the faults that the Program lacks or has otherwise.
func (s *Schedule) amendedFaults(agent int) (faults []plan.Fault) {
	for _, e := range s.entries {
		for _, f := range e.noticed {
			if f, concerns := f.For(agent); concerns {
				faults = append(faults, f)
			}
		}
	}
	return faults
}
