package e2e

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/psimesh/psimesh/coordinator/curve"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/testkit/scenarios"
)

// drawnRun is a random scenario, run as it is and with one more line.
type drawnRun struct {
	seed          uint64
	text          string
	plain, varied *result.Summary
	variedCurve   curve.Curve
}

// runDrawn runs valid scenarios until it has as many as PSIMESH_SCENARIOS asks
// for, as COUNT or COUNT@FIRST_SEED, or else a few.
func runDrawn(t *testing.T, few int, draw func(uint64) scenarios.Scenario, vary func(scenarios.Scenario) string, each func(drawnRun)) {
	count, seed := few, uint64(0)
	if asked := os.Getenv("PSIMESH_SCENARIOS"); asked != "" {
		if n, _ := fmt.Sscanf(asked, "%d@%d", &count, &seed); n == 0 {
			t.Fatalf("PSIMESH_SCENARIOS is %q; want COUNT or COUNT@FIRST_SEED", asked)
		}
	}
	// The runs of a large comparison draw no figures, which would take longer than they do.
	const batch = 50
	for ; count > 0; count -= batch {
		w := newWorkspace(t)
		w.lifetime = time.Hour
		var runs []drawnRun
		cases := "cases:\n"
		for ; len(runs) < min(count, batch); seed++ {
			s := draw(seed)
			for name, text := range s.Files {
				s.YAML = strings.ReplaceAll(s.YAML, name, w.write(fmt.Sprint(seed, name), text))
			}
			if w.start("check", w.write("drawn.yaml", s.YAML)).wait() == 2 {
				continue
			}
			for i, text := range []string{s.YAML, vary(s)} {
				cases += fmt.Sprintf("  s%d-%d:\n    %s\n", seed, i, strings.ReplaceAll(text, "\n", "\n    "))
			}
			runs = append(runs, drawnRun{seed: seed, text: s.YAML})
		}
		p := w.startRun("out", cases, inMemory)
		p.wait()
		for i, pair := range slices.Collect(slices.Chunk(p.compared().Runs, 2)) {
			r := runs[i]
			if !pair[0].Ended() || !pair[1].Ended() {
				t.Fatalf("seed %d: %s %s, and %s %s\n%s", r.seed, pair[0].Status, pair[0].Error, pair[1].Status, pair[1].Error, r.text)
			}
			r.plain, r.varied = pair[0].Summary, pair[1].Summary
			var err error
			r.variedCurve, err = result.ReadCurve(w.path("out", pair[1].Folder))
			must(t, err)
			each(r)
		}
		must(t, os.RemoveAll(w.path("out")))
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
	longer := func(s scenarios.Scenario) string {
		return strings.Replace(s.YAML, fmt.Sprint("rounds: ", s.Rounds), fmt.Sprint("rounds: ", 8*s.Rounds), 1)
	}
	var sound, found, theory, theoryLater rate
	runDrawn(t, 12, scenarios.Draw, longer, func(r drawnRun) {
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
	redesigned := func(s scenarios.Scenario) string { return s.YAML + "coping: {repair: redesign}\n" }
	var survives rate
	runDrawn(t, 8, scenarios.DrawOutage, redesigned, func(r drawnRun) {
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

// An agent that gets rows of one class has no best intercept of its own. The search for it must end.
func TestAnUnboundedInterceptIsRefused(t *testing.T) {
	rows, err := os.ReadFile("testdata/one-class-agent.csv")
	must(t, err)
	w := newWorkspace(t)
	w.write("rows.csv", string(rows))
	const scenario = `seed: 2063
graph: {kind: complete, agents: 5}
task: {kind: logistic, data: {file: rows.csv, split: dirichlet, held_out: 0.2}, ridge: 0.6, intercept: true}
subspace: {kind: overlapping, shared: [{entries: [0]}]}
weights: projection
`
	w.start("check", w.write("s.yaml", scenario)).exits(2).says("no unique minimiser")
}
