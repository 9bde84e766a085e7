package result

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/curve"
)

// Goal says when the curves first met the scenario's goal.
type Goal struct {
	Want    string `json:"want"`
	Reached bool   `json:"reached"`
	// Round and Seconds are those of the first point that meets it.
	Round   int     `json:"round,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// AfterRound and AfterSeconds are those of the point before, if rounds lie between the two.
	AfterRound   *int     `json:"after_round,omitempty"`
	AfterSeconds *float64 `json:"after_seconds,omitempty"`
	// Kept says that the last point meets it too.
	Kept *bool `json:"kept,omitempty"`
}

// Uncertainty returns by what share of its rounds the goal may have been reached sooner.
func (g *Goal) Uncertainty() float64 {
	if g.AfterRound == nil {
		return 0
	}
	return float64(g.Round-*g.AfterRound-1) / float64(g.Round)
}

// findGoal returns nil for a scenario that has none.
func findGoal(goal scenario.Expectations, c curve.Curve) *Goal {
	if len(goal) == 0 {
		return nil
	}
	var wants []string
	for _, figure := range slices.Sorted(maps.Keys(goal)) {
		wants = append(wants, figure+" "+goal[figure].String())
	}
	g := &Goal{Want: strings.Join(wants, " and ")}
	var before curve.Point
	for _, point := range c {
		met, known := meets(goal, point)
		if !known {
			continue
		}
		if met && !g.Reached {
			g.reach(before, point)
		}
		if g.Reached {
			*g.Kept = met
		}
		before = point
	}
	return g
}

func (g *Goal) reach(before, point curve.Point) {
	g.Reached, g.Kept = true, new(true)
	g.Round, g.Seconds = point.Round, point.Seconds
	if before.Round == point.Round-1 {
		return
	}
	g.AfterRound = &before.Round
	if point.Seconds > 0 {
		g.AfterSeconds = &before.Seconds
	}
}

// meets also reports whether the point has all of the goal's figures.
func meets(goal scenario.Expectations, point curve.Point) (met, known bool) {
	met = true
	for figure, bound := range goal {
		value, scored := point.Scores[figure]
		switch figure {
		case "msd_db":
			value, scored = curve.Decibels(point.MSD), true
		case "msd_target_db":
			value, scored = curve.Decibels(point.MSDTarget), true
		}
		if !scored || math.IsNaN(value) {
			return false, false
		}
		met = met && bound.Holds(value)
	}
	return met, true
}
