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

func TestWhatBefellARealtimeRunCountsAgainstALevelCurve(t *testing.T) {
	d, err := scenario.Read(strings.NewReader("{graph: {kind: ring, agents: 6}, clock: realtime, pace: 5ms, rounds: 1500}"), "s.yaml")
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
	defer p.Close()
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
