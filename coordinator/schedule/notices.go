package schedule

import (
	"bytes"
	"slices"

	"github.com/psimesh/psimesh/proto/plan"
)

// updateSentFaults works out what agents must know of an amended fault in a round, and reports whether that has changed.
// Of an intermittent one they know only what acts now and in the next round, so it can go on for ever.
func (e *entry) updateSentFaults(round int) bool {
	if !e.amended {
		return false
	}
	var faults []plan.Fault
	if e.timetable.intermittent() {
		parts := slices.Concat(e.acting, e.at(round+1))
		slices.SortFunc(parts, byPosition)
		for _, p := range slices.Compact(parts) {
			from := e.From
			if _, acts := slices.BinarySearchFunc(e.acting, p, byPosition); !acts {
				from = round + 1
			}
			faults = append(faults, p.during(from, plan.Forever))
		}
	} else {
		faults = append(faults, e.whole)
	}
	faults = slices.DeleteFunc(faults, func(f plan.Fault) bool { return !f.Self && !f.Links && f.Targets == nil })
	changed := !slices.EqualFunc(e.sentFaults, faults, sameFault)
	e.sentFaults = faults
	return changed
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
		for _, f := range e.sentFaults {
			if f, concerns := f.For(agent); concerns {
				faults = append(faults, f)
			}
		}
	}
	return faults
}
