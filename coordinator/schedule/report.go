package schedule

import (
	"slices"
	"strings"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/plan"
)

// Report is the faults object of summary.json. Counts of frames are means over trials.
type Report struct {
	// Phases holds the worst of the faults' figures, but for Before and After.
	Phases
	// OptimumMoved says that the last errors are from the optimum of only some agents.
	OptimumMoved bool `json:"optimum_moved,omitempty"`
	// OptimumShift is the mean squared distance of that point from the planned one.
	OptimumShift *float64     `json:"optimum_shift_db,omitempty"`
	Faults       []Effect     `json:"list"`
	Staleness    Staleness    `json:"staleness"`
	Coping       fault.Coping `json:"coping"`
	Actions      []Action     `json:"actions,omitempty"`
	Notes        []string     `json:"notes,omitempty"`
}

// Effect is what one fault did.
type Effect struct {
	Window
	Phases

	Frames    float64 `json:"frames,omitempty"` // those that it could have hit
	Dropped   float64 `json:"dropped,omitempty"`
	Delayed   float64 `json:"delayed,omitempty"`
	MeanDelay float64 `json:"mean_delay_rounds,omitempty"` // of the delayed
	Altered   float64 `json:"altered,omitempty"`
	// RoundsOut sums over agents the rounds that they were down or sat out.
	RoundsOut float64 `json:"agent_rounds_out,omitempty"`
}

// Staleness counts what agents combined in place of a fresh ψ.
type Staleness struct {
	Stale   float64 `json:"stale"` // an earlier round's ψ
	MeanAge float64 `json:"mean_age_rounds"`
	MaxAge  float64 `json:"max_age_rounds"`
	Own     float64 `json:"own"` // the agent's own ψ
	// Damped counts the rounds in which an agent damped its own row for old estimates.
	Damped float64 `json:"agent_rounds_damped"`
	// Overtaken frames came no sooner than a newer one, and Missed ones missed a deadline.
	Overtaken float64 `json:"overtaken"`
	Missed    float64 `json:"missed,omitempty"`
}

// Measure reports on the rounds that c covers. It returns nil for a run without faults.
func (s *Schedule) Measure(c curve.Curve, tallies []plan.Tally) *Report {
	notes := s.Notes()
	defer s.lockAll()()
	if len(s.entries) == 0 {
		return nil
	}
	last := s.moveIn(c.Rounds())
	r := &Report{Coping: s.setting.Coping, Staleness: staleness(tallies), Notes: notes, OptimumMoved: last.moved}
	r.OptimumShift = decibels(last.shift)
	for _, e := range s.entries {
		effect := Effect{Window: e.window(), Phases: s.phases(e, c)}
		effect.addTallies(e.Index, tallies)
		if strings.HasPrefix(e.Name, realOutagePrefix) { // its agents were not there to count
			effect.RoundsOut = float64(len(scopeOf(e.parts).Agents) * max(min(e.To, c.Rounds())-e.From+1, 0))
		}
		r.Faults = append(r.Faults, effect)
		r.worst(effect.Phases)
	}
	r.Actions = slices.DeleteFunc(slices.Clone(s.actions), func(a Action) bool { return a.Round > c.Rounds() })
	return r
}

func staleness(tallies []plan.Tally) Staleness {
	var s Staleness
	for _, t := range tallies {
		s.Stale += t.Stale
		s.MeanAge += t.AgeSum
		s.MaxAge = max(s.MaxAge, t.MaxAge)
		s.Own += t.Replaced
		s.Damped += t.Damped
		s.Overtaken += t.Overtaken
		s.Missed += t.Missed
	}
	if s.Stale > 0 {
		s.MeanAge /= s.Stale
	}
	return s
}

func (e *Effect) addTallies(index int, tallies []plan.Tally) {
	for _, t := range tallies {
		if index < len(t.Faults) {
			f := t.Faults[index]
			e.Frames += f.Seen
			e.Dropped += f.Dropped
			e.Altered += f.Altered
			e.Delayed += f.Delayed
			e.MeanDelay += f.DelaySum
			e.RoundsOut += f.Stalled
		}
	}
	if e.Delayed > 0 {
		e.MeanDelay /= e.Delayed
	}
}

// decibels returns nil for a value that JSON cannot hold.
func decibels(msd float64) *float64 {
	db := curve.Decibels(msd)
	if !num.Finite(db) {
		return nil
	}
	return &db
}
