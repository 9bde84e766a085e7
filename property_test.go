package psimesh_test

import (
	"fmt"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/internal/testkit/scenarios"
)

// drawnRun is a random scenario, run as it is and with one key changed.
type drawnRun struct {
	seed          uint64
	text          string
	plain, varied *result.Summary
	variedCurve   curve.Curve
}

// runDrawn runs valid scenarios until it has as many as are asked for.
func runDrawn(t *testing.T, few int, draw func(uint64) scenarios.Scenario, vary func(scenarios.Scenario) string, each func(drawnRun)) {
	count, seed := scenarios.Asked(t, few)
	dir := t.TempDir()
	for ran, refused := 0, 0; ran < count; seed++ {
		s := draw(seed)
		path, err := s.Write(dir)
		if err != nil {
			t.Fatal(err)
		}
		plain := runUnlessRefused(t, path)
		if plain == nil {
			refused++
			if refused > 20+ran {
				t.Fatalf("%d scenarios were refused, and only %d ran", refused, ran)
			}
			continue
		}
		varied := runUnlessRefused(t, path, vary(s))
		if varied == nil {
			continue
		}
		each(drawnRun{seed: seed, text: s.YAML, plain: plain.Summary, varied: varied.Summary, variedCurve: varied.Curve})
		ran++
		if ran%50 == 0 {
			t.Logf("%d scenarios have run, and %d were refused", ran, refused)
		}
	}
}

// rate counts how often a claim holds.
type rate struct{ held, of int }

func (r *rate) add(holds bool) bool {
	r.of++
	if holds {
		r.held++
	}
	return holds
}

// want demands a share. The few scenarios of a usual test can only refute one: they
// fail if so few would hold by a chance of less than 1 in 100.
func (r rate) want(t *testing.T, claim string, share float64) {
	t.Helper()
	t.Logf("%s: %d of %d", claim, r.held, r.of)
	met := r.of > 0 && float64(r.held) >= share*float64(r.of)
	if !met && share < 1 && os.Getenv("PSIMESH_SCENARIOS") == "" {
		met = distuv.Binomial{N: float64(r.of), P: share}.CDF(float64(r.held)) >= 0.01
	}
	if !met {
		t.Errorf("%s in only %d of %d runs, want a share of %g", claim, r.held, r.of, share)
	}
}

// roundingDB is an error that counts as none.
const roundingDB = -200

// finalError is +Inf for a run that diverged.
func finalError(s *result.Summary) float64 {
	for _, db := range []*float64{s.MSD, s.MSDTarget} {
		if db != nil {
			return max(*db, roundingDB)
		}
	}
	return math.Inf(1)
}

// chance returns the standard error, in dB, of a mean over so many rounds. It
// takes differences between such stretches at the end of a much longer curve.
func chance(c curve.Curve, rounds int) float64 {
	const pairs = 20
	level := func(back int) float64 {
		end := c.Rounds() - back*rounds
		msd, _ := c.Mean(end-rounds+1, end)
		return max(curve.Decibels(msd), roundingDB)
	}
	variance := 0.0
	for i := range pairs {
		difference := level(i) - level(i+2)
		variance += difference * difference / (2 * pairs)
	}
	return math.Sqrt(variance)
}

func TestSettledAndTheoryHoldOnRandomScenarios(t *testing.T) {
	checkSettledAndTheory(t, testkit.Size(8, 20), scenarios.Draw)
}

func TestSettledAndTheoryHoldOnRandomNetworks(t *testing.T) {
	checkSettledAndTheory(t, testkit.Size(4, 10), scenarios.DrawTimed)
}

func checkSettledAndTheory(t *testing.T, few int, draw func(uint64) scenarios.Scenario) {
	if testing.Short() {
		t.Skip("each scenario runs at eight times its length too")
	}
	longer := func(s scenarios.Scenario) string { return fmt.Sprint("rounds=", 8*s.Rounds) }
	var sound, found, theory, theoryLater rate
	runDrawn(t, few, draw, longer, func(r drawnRun) {
		short, long := r.plain, r.varied
		if short.Status != result.Completed || short.Trend == "" {
			return
		}
		if short.MSD == nil {
			r.variedCurve = r.variedCurve.FromTarget()
		}
		off := math.Abs(finalError(short) - finalError(long))
		if *short.Settled && !sound.add(off <= 1+3*chance(r.variedCurve, short.Rounds/5)) {
			t.Logf("seed %d is settled at %.1f dB, and goes on to %.1f dB\n%s", r.seed, finalError(short), finalError(long), r.text)
		}
		if off <= 1 {
			found.add(*short.Settled)
		}
		if short.Theory.MSD == nil || short.Faults != nil {
			return
		}
		if *short.Settled {
			theory.add(math.Abs(*short.Theory.MSD-finalError(short)) <= 1)
		}
		// Settled itself looks at theory, so this asks only that the transient be over.
		bound := long.Theory.SettleRounds
		if bound > 0 && bound <= long.Rounds/2 && long.Trials >= 8 && !theoryLater.add(math.Abs(*long.Theory.MSD-finalError(long)) <= 1) {
			t.Logf("seed %d has theory at %.1f dB, and ends at %.1f dB\n%s", r.seed, *long.Theory.MSD, finalError(long), r.text)
		}
	})
	sound.want(t, "a settled run is within 1 dB and three standard errors of one 8 times as long", 0.99)
	found.want(t, "a run within 1 dB of one 8 times as long is called settled", 0.8)
	theory.want(t, "theory is within 1 dB of a settled run without faults", 0.99)
	theoryLater.want(t, "theory is within 1 dB of a run that is well past its transient", 0.99)
}

func TestDefaultCopingNeverDivergesWhereRedesignDoesNot(t *testing.T) {
	redesigned := func(scenarios.Scenario) string { return "coping.repair=redesign" }
	var survives rate
	runDrawn(t, testkit.Size(6, 12), scenarios.DrawOutage, redesigned, func(r drawnRun) {
		const farWorseDB = 10
		if r.varied.Status != result.Completed {
			return
		}
		if !survives.add(r.plain.Status == result.Completed) || finalError(r.plain) > finalError(r.varied)+farWorseDB {
			t.Logf("seed %d is %s at %.1f dB, and at %.1f dB with redesign\n%s", r.seed, r.plain.Status, finalError(r.plain), finalError(r.varied), r.text)
		}
	})
	survives.want(t, "default coping does not diverge where redesign does not", 1)
}
