package estimate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/internal/testkit/scenarios"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto/section"
)

// seeds returns 1 to usual, or the range that PSIMESH_SEEDS gives as in 1..2000, and whether it gave one.
func seeds(t *testing.T, usual int) (list []int, given bool) {
	t.Helper()
	first, last := 1, usual
	text := os.Getenv("PSIMESH_SEEDS")
	if _, err := fmt.Sscanf(text, "%d..%d", &first, &last); err != nil && text != "" {
		t.Fatalf("PSIMESH_SEEDS is not a range such as 1..100: %v", err)
	}
	for seed := first; seed <= last; seed++ {
		list = append(list, seed)
	}
	return list, text != ""
}

func wrong(r *score.Report) bool { return r.Verdict == estimate.Conclusive && r.FalseLinks.Value > 0 }

func describe(r *score.Report) string {
	return fmt.Sprintf("%s, %d samples of %d taps: %d links, %g false, %g missed, AUC %.3f; %s: %s",
		r.Estimator, r.Samples, r.Taps, r.Links, r.FalseLinks.Value, r.MissedLinks.Value, r.AUC.Value, r.Verdict, r.Reason)
}

// drawObserved adds an observer to a random scenario, and often a larger graph or the paper's task.
// It returns the plan, the overrides, and whether the run has no fault and 200,000 samples.
func drawObserved(seed int) (p *planner.Plan, text string, ample bool, err error) {
	drawn := scenarios.Draw(uint64(seed))
	rng := rand.New(rand.NewPCG(uint64(seed), 16))
	pick := func(words ...string) string { return words[rng.IntN(len(words))] }
	agents, directed := drawn.Agents, false
	var overrides []string
	set := func(format string, args ...any) { overrides = append(overrides, fmt.Sprintf(format, args...)) }
	if len(drawn.Files) == 0 && rng.IntN(3) > 0 {
		agents = 16 + rng.IntN(25)
		keys := pick("erdos-renyi, probability: 0.3", "erdos-renyi, probability: 0.7", "erdos-renyi, probability: 0.3, directed: true",
			"geometric", "ring", "ring, reach: 3", "grid", "regular", "small-world", "scale-free")
		set("graph=null")
		set("graph={agents: %d, kind: %s}", agents, keys)
		if directed = strings.Contains(keys, "directed"); directed {
			set("strategy.kind=%s", pick("atc", "push-sum"))
			set("weights=out-degree")
		}
	}
	if consensus := !directed && !strings.Contains(drawn.YAML, "subspace"); consensus && rng.IntN(8) == 0 {
		set("weights=%s", pick("uniform", "hastings", "relative-variance", "adaptive", "adaptive"))
	} else if consensus && rng.IntN(5) == 0 {
		set("task=null")
		set("task={kind: var, noise_variance: %s}", pick("1", "1", "[0.5, 2]"))
		set("strategy=null")
		set("weights={rule: %s, rho: %s}", pick("metropolis", "laplacian"), pick("0.6", "0.9", "0.97"))
	}
	taps := min(agents, 6+rng.IntN(5))
	if rng.IntN(4) == 0 {
		taps = agents
	}
	estimator := "auto"
	ample = len(drawn.Faults) == 0 && rng.IntN(2) == 0
	if !ample && rng.IntN(8) == 0 {
		estimator = pick("granger", "granger-symmetric", "one-lag", "residual", "lag-difference", "partial-correlation", "regression", "whitened")
	}
	set("observer={agents: %d, taps: %s, estimator: %s}", taps, pick("psi", "state"), estimator)
	set("rounds=3000")

	files := testkit.Files{}
	for name, contents := range drawn.Files {
		files[section.File(name)] = contents
	}
	if p, err = makePlan(drawn.YAML, files, overrides...); err != nil {
		return nil, "", false, err
	}
	p.Close()
	samples := 3000 * math.Pow(30, rng.Float64())
	if ample {
		samples = 200000
	}
	perRound := p.Observer.Dims[0]
	if p.Observer.Blocks {
		perRound = 1
	}
	from := p.Observer.FromRound
	trials := int(math.Ceil(samples / float64(perRound*(3000-from))))
	set("trials=%d", trials)
	set("observer.from_round=%d", from)
	set("rounds=%d", from+3+int(samples)/(perRound*trials))
	p, err = makePlan(drawn.YAML, files, overrides...)
	return p, drawn.YAML + strings.Join(overrides, "\n"), ample, err
}

// drawAccepted returns the first scenario of a seed's own that the planner accepts.
func drawAccepted(seed int) (p *planner.Plan, text string, ample bool) {
	p, text, ample, err := drawObserved(seed)
	for try := 1; err != nil; try++ {
		p, text, ample, err = drawObserved(seed + try<<32)
	}
	return p, text, ample
}

// observePlan fails the test at a panic, with the seed, and lets it go on.
func observePlan(t *testing.T, p *planner.Plan, seed int) (r *score.Report, err error) {
	defer p.Close()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
			t.Errorf("seed %d: %v\n%s", seed, err, debug.Stack())
		}
	}()
	tomograph, err := runAgents(p)
	if err != nil {
		return nil, err
	}
	return scorePlan(p, tomograph.Result()), nil
}

func TestRandomScenariosAreSeldomConclusiveAndWrong(t *testing.T) {
	type share struct{ conclusive, runs int }
	list, full := seeds(t, testkit.Size(4, 16))
	var all share
	ample := map[string]share{}
	var wrongRuns int
	for _, seed := range list {
		p, text, isAmple := drawAccepted(seed)
		r, err := observePlan(t, p, seed)
		if err != nil {
			t.Logf("seed %d does not run: %v", seed, err)
			continue
		}
		if _, err := estimate.DecodeResult(estimate.EncodeResult(r.Result)); err != nil || !finite(r.Result) {
			t.Errorf("seed %d: the result is malformed: %v", seed, err)
		}
		count := func(s share) share {
			if r.Verdict == estimate.Conclusive {
				s.conclusive++
			}
			return share{s.conclusive, s.runs + 1}
		}
		all = count(all)
		if isAmple {
			ample[p.Observer.Taps] = count(ample[p.Observer.Taps])
			// Without noise nothing can be learnt, and without a link nothing is vouched for.
			if key := p.Observer.Taps + ", with noise and a link"; r.TrueLinks.Value > 0 && !strings.Contains(text, "batch: all") {
				ample[key] = count(ample[key])
			}
		}
		if wrong(r) {
			wrongRuns++
			t.Logf("WRONG at seed %d: %s\n%s", seed, describe(r), text)
		} else if full {
			t.Logf("seed %d, ample %t: %s | %s", seed, isAmple, describe(r), strings.ReplaceAll(text, "\n", "; "))
		}
	}
	t.Logf("%d of %d runs are conclusive, and %d of those have a false link; fault-free with 200,000 samples: %+v", all.conclusive, all.runs, wrongRuns, ample)
	if 1000*wrongRuns > 3*all.conclusive || 4*all.conclusive < len(list) {
		t.Fail()
	}
}

func TestHardRandomScenariosHaveNoFalseLink(t *testing.T) {
	for _, c := range []struct {
		seed  int
		cause string
	}{
		{5286, "correlated steps, and agents hidden"},
		{5316, "a sender that stalls"},
		{5712, "senders with next to no noise"},
		{5612, "a quiet tap beside a loud hidden agent"},
		{9239, "a falling step size, which moves all trials alike"},
		{10133, "adaptive weights, which go on using a link that is cut the other way"},
		{9765, "coordinates whose costs differ in curvature"},
		{20113, "a nearly exact fit to such coordinates"},
		{20896, "a trimmed mean among four agents"},
		{200246, "six taps among many hidden agents"},
		{202031, "a network that nine taps fix only loosely"},
		{202583, "links that take turns, which the truth must not miss"},
	} {
		p, text, _ := drawAccepted(c.seed)
		r, err := observePlan(t, p, c.seed)
		if err != nil {
			t.Fatal(err)
		}
		if r.FalseLinks.Value > 0 || r.Links == 0 {
			t.Errorf("seed %d, with %s: %s\n%s", c.seed, c.cause, describe(r), text)
		}
	}
}

func TestATwoHopPathOfTrackersIsNotVouchedFor(t *testing.T) {
	// The first taps ψ alone, and the second the state.
	for _, seed := range []int{202523, 305904} {
		p, text, _ := drawAccepted(seed)
		r, err := observePlan(t, p, seed)
		if err != nil {
			t.Fatal(err)
		}
		if wrong(r) {
			t.Errorf("seed %d: %s\n%s", seed, describe(r), text)
		}
	}
}

// Exact gradients make all trials equal, and the last bits of their mean can follow a pattern.
func TestRoundingErrorsAreNoNoise(t *testing.T) {
	for _, seed := range []int{9492, 10116, 20514} {
		p, text, _ := drawAccepted(seed)
		r, err := observePlan(t, p, seed)
		if err != nil {
			t.Fatal(err)
		}
		if r.Verdict == estimate.Conclusive || r.Links > 0 {
			t.Errorf("seed %d: %s\n%s", seed, describe(r), text)
		}
	}
}

func finite(r *estimate.Result) bool {
	return r.Resolution < math.MaxFloat64 && !slices.ContainsFunc(slices.Concat(r.Pairs, r.Granger.Pairs), func(p estimate.Pair) bool {
		return !(math.Abs(p.Weight)+p.StdError+p.Z+p.PValue+math.Abs(p.Score) < math.MaxFloat64)
	})
}
