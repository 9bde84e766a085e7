package schedule

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
)

// Notes says which faults never act, and which break the strategy's assumptions.
func (s *Schedule) Notes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var notes []string
	for _, e := range s.entries {
		w := e.choice.Value.Common()
		switch {
		case w.Disabled || e.To < e.From && (w.For == nil && w.To == nil || w.ToRound > 0):
		case e.From == plan.Forever:
			notes = append(notes, e.Name+" never acts: the run ends before its time")
		case e.To < e.From:
			notes = append(notes, e.Name+" never acts: no round begins while it lasts")
		case e.From > s.lastRound():
			notes = append(notes, fmt.Sprintf("%s never acts: it starts in round %d, and the run has %d", e.Name, e.From, s.lastRound()))
		case !slices.ContainsFunc(e.parts, (*part).hasEffect):
			notes = append(notes, fmt.Sprintf("%s changes nothing: a frame is late only if it takes over %v, the time that a round waits for it", e.Name, cmp.Or(s.setting.Deadline, s.setting.Pace)))
		case !slices.ContainsFunc(e.parts, func(p *part) bool { return !p.idle }):
			notes = append(notes, e.Name+" changes nothing: the network section gives it no figure to multiply, or has the same already")
		default:
			for _, p := range e.parts {
				if broken := s.breaks(p); broken != "" {
					notes = append(notes, fmt.Sprintf("under %s, %s", e.Name, broken))
					break
				}
			}
		}
	}
	return notes
}

// hasEffect is false for a delay, given as a time, with which every frame makes its deadline.
func (p *part) hasEffect() bool {
	delay, ok := p.applied.(*fault.Delay)
	return !ok || delay.Time == nil || delay.Longest() > 0
}

// breaks says which of the strategy's assumptions a part breaks, if any.
func (s *Schedule) breaks(p *part) string {
	fragile, ok := s.setting.Strategy.(learn.Fragile)
	if !ok || s.disturbance(p) == 0 {
		return ""
	}
	return fragile.BrokenBy(s.disturbance(p))
}

func (s *Schedule) disturbance(p *part) learn.Disturbance {
	if does[fault.Outage](p) && s.setting.Coping.Repair == fault.Off {
		return learn.Staleness
	}
	return p.choice.Value.Disturbs()
}
