package schedule

import (
	"fmt"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/plan"
)

// maxLines is how many faults, and how many actions, the terminal shows.
const maxLines = 16

// Lines returns the report for a terminal, without its Notes.
func (r *Report) Lines() []string {
	if r == nil {
		return nil
	}
	var lines []string
	for _, e := range r.Faults[:min(len(r.Faults), maxLines)] {
		lines = append(lines, e.Window.String()+e.counts())
		if phases := e.Phases.String(); phases != "" {
			lines = append(lines, "  "+phases)
		}
	}
	if s := r.Staleness; s.Stale > 0 {
		lines = append(lines, fmt.Sprintf("agents used an earlier ψ %.0f times, %.3g rounds old on average and %.0f at most", s.Stale, s.MeanAge, s.MaxAge))
	}
	if own := r.Staleness.Own; own > 0 {
		lines = append(lines, fmt.Sprintf("agents used their own ψ for a missing one %.0f times", own))
	}
	if damped := r.Staleness.Damped; damped > 0 {
		lines = append(lines, fmt.Sprintf("agents damped their own weights %.0f times, because what they held was old", damped))
	}
	for _, a := range r.Actions[:min(len(r.Actions), maxLines)] {
		lines = append(lines, fmt.Sprintf("round %d: %s", a.Round, a.Message))
	}
	if max(len(r.Faults), len(r.Actions)) > maxLines {
		lines = append(lines, "summary.json and events.jsonl have the rest")
	}
	return lines
}

// Rounds says in words when the fault acts.
func (w Window) Rounds() string {
	switch {
	case w.Disabled:
		return "in no round"
	case w.From == plan.Forever:
		return "after the last round"
	case w.To == 0:
		return fmt.Sprintf("from round %d", w.From)
	}
	return fmt.Sprintf("in rounds %d to %d", w.From, w.To)
}

func (w Window) String() string {
	if w.Pattern != "" {
		return fmt.Sprintf("%s on %s, %s, %s", w.Name, w.Where, w.Pattern, w.Rounds())
	}
	return fmt.Sprintf("%s on %s, %s", w.Name, w.Where, w.Rounds())
}

func (e Effect) counts() string {
	var parts []string
	switch {
	case e.Dropped > 0 && e.Frames > 0:
		parts = append(parts, fmt.Sprintf("dropped %.0f frames (%.1f%%)", e.Dropped, 100*e.Dropped/e.Frames))
	case e.Dropped > 0:
		parts = append(parts, fmt.Sprintf("dropped %.0f frames", e.Dropped))
	}
	if e.Delayed > 0 {
		parts = append(parts, fmt.Sprintf("delayed %.0f frames by %.3g rounds", e.Delayed, e.MeanDelay))
	}
	if e.Altered > 0 {
		parts = append(parts, fmt.Sprintf("altered %.0f frames", e.Altered))
	}
	if e.RoundsOut > 0 {
		parts = append(parts, fmt.Sprintf("kept agents out for %.0f rounds in all", e.RoundsOut))
	}
	if parts == nil {
		return ""
	}
	return ": " + strings.Join(parts, ", ")
}

func (p Phases) String() string {
	var parts []string
	for i, db := range []*float64{p.Before, p.During, p.After} {
		if db != nil {
			parts = append(parts, fmt.Sprintf("%.1f dB %s", *db, [...]string{"before", "during", "after"}[i]))
		}
	}
	if p.Cost != nil {
		parts = append(parts, fmt.Sprintf("a cost of %.1f dB", *p.Cost))
	}
	if p.Peak != nil {
		parts = append(parts, fmt.Sprintf("a peak of %.1f dB", *p.Peak))
	}
	switch {
	case p.Recovery != nil && *p.Recovery == 0:
		parts = append(parts, "nothing to recover from")
	case p.Recovery != nil:
		parts = append(parts, "recovered in "+format.Count(*p.Recovery, "round"))
	case p.Recovered != nil && !*p.Recovered:
		parts = append(parts, "not recovered")
	}
	return strings.Join(parts, ", ")
}
