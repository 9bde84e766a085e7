// Package report puts a run into words and figures, for the terminal, the dashboard
// and report.html.
package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/format"
)

// Tone says how a row should strike the reader.
type Tone string

// The tones.
const (
	Plain Tone = ""
	Good  Tone = "good"
	Doubt Tone = "doubt"
	Bad   Tone = "bad"
)

// Row is one fact. Its text may hold users' names as they are; whoever shows it escapes them.
type Row struct {
	Label string `json:"label"`
	Text  string `json:"text"`
	Tone  Tone   `json:"tone"`
}

// Rows are facts in order. Neighbours with one label are shown under it once.
type Rows []Row

// Add appends a row.
func (r *Rows) Add(label string, tone Tone, text string, args ...any) {
	*r = append(*r, Row{label, fmt.Sprintf(text, args...), tone})
}

// Heading returns the label of row i, or nothing if the row above has it too.
func (r Rows) Heading(i int) string {
	if i > 0 && r[i-1].Label == r[i].Label {
		return ""
	}
	return r[i].Label
}

// maxListed is how many faults, or changes of a link, get a row each.
const maxListed = 8

func (r *Rows) list(label string, lines []string) {
	for _, line := range lines[:min(len(lines), maxListed)] {
		r.Add(label, Plain, "%s", line)
	}
	if rest := len(lines) - maxListed; rest > 0 {
		r.Add(label, Plain, "and %d more", rest)
	}
}

// Setting says what is about to run.
func Setting(p *planner.Plan) (rows Rows) {
	s := p.Scenario
	length := format.Count(int(s.Rounds), "round")
	if s.Rounds == scenario.Forever {
		length = "until stopped"
	}
	if s.Pace > 0 {
		length += fmt.Sprintf(" at a pace of %v", time.Duration(s.Pace))
	}
	if s.Clock == scenario.Simulated {
		length += " in simulated time"
	}
	rows.Add("scenario", Plain, "%s: %s, %s, seed %d", s.Name(), length, format.Count(s.Trials, "trial"), s.Seed)
	rows.Add("graph", Plain, "%s: %s, %s", s.Graph.Kind, format.Count(len(p.Agents), "agent"), format.Count(p.Graph.LinkCount(), "link"))
	if options := s.Strategy.Value.Common(); options.AgentSteps != nil {
		rows.Add("learning", Plain, "%s by %s, step sizes from %.3g to %.3g", s.Task.Kind, s.Strategy.Kind, slices.Min(options.AgentSteps), options.StepSize)
	} else {
		rows.Add("learning", Plain, "%s by %s, step size %g", s.Task.Kind, s.Strategy.Kind, options.StepSize)
	}
	switch {
	case p.IgnoresWeights():
		rows.Add("weights", Plain, "%s uses none", s.Strategy.Kind)
	case p.Subspace == nil, s.Weights.Kind == "smooth":
		rows.Add("weights", Plain, "%s", s.Weights.Kind)
	case p.Subspace.IsConsensus():
		rows.Add("weights", Plain, "%s, for consensus", s.Weights.Kind)
	default:
		rows.Add("weights", Plain, "%s, for a subspace of rank %d (%s)", s.Weights.Kind, p.Subspace.Rank(), s.Subspace.Kind)
	}
	if o := p.Observer; o != nil {
		rows.Add("observer", Plain, "taps the %s of %s from round %d", o.Taps, format.Count(len(o.Agents), "agent"), o.FromRound)
	}
	var faults []string
	for _, window := range p.Schedule.List() {
		faults = append(faults, window.String())
	}
	rows.list("faults", faults)
	return rows
}

// Prediction says what a plan should do.
func Prediction(s *result.Summary) (rows Rows) {
	if s.Contraction != nil {
		rows.Add("contraction", Plain, "%.6g, which is ‖A − P_U‖₂", *s.Contraction)
	}
	if t := s.Theory; t.MSD != nil {
		text := fmt.Sprintf("%.2f dB from the optimum", *t.MSD)
		if differ(t.MSDTarget, t.MSD) {
			text += fmt.Sprintf(", %.2f dB from the target", *t.MSDTarget)
		}
		rows.Add("theory", Plain, "%s (%s, without faults)", text, t.Method)
	}
	if step := s.Theory.StableStep; step > 0 {
		rows.Add("step size", Plain, "sure to be stable up to %.3g", step)
	}
	if rounds := s.Theory.SettleRounds; rounds > 0 {
		rows.Add("settling", Plain, "within %s, without faults", format.Count(rounds, "round"))
	}
	rows.roundTime(s.Theory.Round)
	for _, note := range s.Notes {
		rows.Add("note", Doubt, "%s", note)
	}
	return rows
}

// differ reports whether a is known, and would not be printed as b is.
func differ(a, b *float64) bool {
	return a != nil && (b == nil || fmt.Sprintf("%.2f", *a) != fmt.Sprintf("%.2f", *b))
}

// Results says how a run went.
func Results(s *result.Summary) (rows Rows) {
	rows.status(s)
	if s.SimulatedSeconds > 0 {
		rows.Add("time", Plain, "%s simulated, which is %s a round", seconds(s.SimulatedSeconds), seconds(s.SimulatedSeconds/float64(s.Rounds)))
	}
	rows.errors(s)
	rows.goal(s.Goal)
	for _, name := range slices.Sorted(maps.Keys(s.Evaluation)) {
		rows.Add("evaluation", Plain, "%s %.4g", strings.ReplaceAll(name, "_", " "), s.Evaluation[name])
	}
	rows = append(rows, Tomography(s.Tomography)...)
	for _, line := range s.Faults.Lines() {
		rows.Add("faults", Plain, "%s", line)
	}
	rows.timing(s.Realtime)
	rows.messages(s)
	if s.Digest != "" {
		rows.Add("digest", Plain, "%s", s.Digest)
	}
	for _, note := range s.Notes {
		rows.Add("note", Doubt, "%s", note)
	}
	rows.verdicts(s)
	return rows
}

func (r *Rows) status(s *result.Summary) {
	tone := map[string]Tone{result.Completed: Good, result.Interrupted: Doubt, result.Diverged: Bad, result.Failed: Bad}[s.Status]
	text := fmt.Sprintf("%s after %s", s.Status, format.Count(s.Rounds, "round"))
	if s.RoundsPerSecond > 0 {
		text += ", at " + Speed(s.RoundsPerSecond)
	}
	r.Add("run", tone, "%s", text)
	for line := range strings.Lines(s.Error) {
		r.Add("run", Bad, "%s", strings.TrimRight(line, "\n"))
	}
}

func (r *Rows) errors(s *result.Summary) {
	add := func(from string, measured, theory *float64) {
		text := fmt.Sprintf("%.2f dB from the %s", *measured, from)
		if s.MeasuredAgents != nil {
			text += fmt.Sprintf(", over only the %.6g of %d agents that are up and honest", math.Floor(*s.MeasuredAgents*100)/100, s.Agents)
		}
		if theory != nil && s.Faults != nil {
			text += fmt.Sprintf("; theory without faults %.2f dB (%s)", *theory, s.Theory.Method)
		} else if theory != nil {
			text += fmt.Sprintf("; theory %.2f dB (%s)", *theory, s.Theory.Method)
		}
		switch {
		case s.Trend == curve.Rising:
			r.Add("error", Bad, "%s; not settled, and growing", text)
		case s.Settled != nil && !*s.Settled:
			r.Add("error", Doubt, "%s; not settled", text)
		default:
			r.Add("error", Plain, "%s", text)
		}
	}
	if s.MSD != nil {
		add("optimum", s.MSD, s.Theory.MSD)
	}
	if differ(s.MSDTarget, s.MSD) {
		add("target", s.MSDTarget, s.Theory.MSDTarget)
	}
}

func (r *Rows) timing(t *result.Timing) {
	if t == nil {
		return
	}
	tone := Doubt
	if t.Kept {
		tone = Plain
	}
	for _, line := range t.Lines() {
		r.Add("realtime", tone, "%s", line)
	}
}

func (r *Rows) messages(s *result.Summary) {
	if m := s.Messages; m != nil {
		text := fmt.Sprintf("%s published (%s), %s delivered", Number(m.Published), byteSize(m.Bytes), Number(m.Delivered))
		if m.Dropped > 0 {
			text += ", " + Number(m.Dropped) + " dropped by faults"
		}
		if m.Late > 0 {
			text += ", " + Number(m.Late) + " that the network could not carry in time"
		}
		r.Add("messages", Plain, "%s", text)
		if m.LinkBytes != nil {
			r.Add("messages", Plain, "one trial sent %s over the links in use", byteSize(*m.LinkBytes))
		}
		if m.Resent > 0 {
			r.Add("messages", Plain, "%s were slow or lost on the way and sent again, which changes no result", Number(m.Resent))
		}
		if m.Overflowed > 0 {
			r.Add("messages", Plain, "%s found a queue full", Number(m.Overflowed))
		}
	}
	if s.Recoveries != nil {
		r.recoveries(*s.Recoveries, s.Realtime)
	}
}

func (r *Rows) recoveries(count int, wallClock *result.Timing) {
	switch {
	case count == 0:
	case wallClock != nil:
		r.Add("recoveries", Plain, "%s replaced", format.Count(count, "member"))
	default:
		r.Add("recoveries", Plain, "%s to a checkpoint", format.Count(count, "return"))
	}
}

func (r *Rows) verdicts(s *result.Summary) {
	for _, v := range s.Expect {
		if v.Met {
			r.Add("expect", Good, "✓ %v", v)
		} else {
			r.Add("expect", Bad, "✗ %v", v)
		}
	}
	if s.Replay != nil && s.Replay.Matches {
		r.Add("replay", Good, "✓ the digest matches the original's")
	} else if s.Replay != nil {
		r.Add("replay", Bad, "✗ the digest differs from the original's, %s", s.Replay.Digest)
	}
}
