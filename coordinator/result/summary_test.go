package result

import (
	"math"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/coordinator/internal/journal"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/curve"
)

func makePlan(t *testing.T, text string) *planner.Plan {
	t.Helper()
	d, err := scenario.Read(strings.NewReader(text), "s.yaml")
	if err != nil {
		t.Fatal(err)
	}
	s, err := d.Decode(agent.AllKinds(agent.Kinds{}, false))
	if err != nil {
		t.Fatal(err)
	}
	p, err := planner.Make(t.Context(), s, planner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func TestOnlyFaultsThatActedAreBlamedForDivergence(t *testing.T) {
	exploded := curve.Curve{{Round: 1, Rounds: 1, MSD: 1}, {Round: 50, Rounds: 49, MSD: math.Inf(1)}}
	for keys, blamed := range map[string]bool{"from_round: 10": true, "from_round: 1000": false, "disabled: true": false} {
		p := makePlan(t, "{graph: {kind: ring, agents: 6}, strategy: gradient-tracking, faults: {kind: delay, rounds: 2, "+keys+"}}")
		if cause := Summarise(p, Outcome{Status: Diverged, Curve: exploded}).Error; strings.Contains(cause, "the faults") != blamed {
			t.Errorf("with %s: %s", keys, cause)
		}
	}
}

func TestDisruptionsOfARealtimeRunCountAgainstALevelCurve(t *testing.T) {
	p := makePlan(t, "{graph: {kind: ring, agents: 6}, clock: realtime, pace: 5ms, rounds: 1500}")
	var level curve.Curve
	for round := 1; round <= 1500; round++ {
		level = append(level, curve.Point{Round: round, Rounds: 1, MSD: 1e-3 + math.Exp(-float64(round)/20)})
	}
	for note, timing := range map[string]journal.Timing{
		"":                  {Kept: true},
		"skipped 87%":       {SkippedShare: 0.87},
		"in the last fifth": {Disruptions: []schedule.Window{{From: 1400}}},
	} {
		summary := Summarise(p, Outcome{Status: Completed, Curve: level, Timing: &timing})
		if *summary.Settled != (note == "") || !strings.Contains(strings.Join(summary.Notes, " "), note) {
			t.Errorf("%+v: settled %v, with the notes %q", timing, *summary.Settled, summary.Notes)
		}
	}
}
