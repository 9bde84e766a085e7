package schedule_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
)

const spying = `{"kind":"spy"}`

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

// misses returns for each link and trial whether each round's frame was missing.
func misses(all [][][]heard) (series [][]float64) {
	for k := range all[1] {
		for i, h := range all[1][k] {
			for lane := range h.ages {
				var missing []float64
				for _, round := range all[1:] {
					missing = append(missing, float64(min(round[k][i].ages[lane], 1)))
				}
				series = append(series, missing)
			}
		}
	}
	return series
}

func TestLossIsIndependentPerLinkTrialAndRound(t *testing.T) {
	const rounds = 2000
	r := world{strategy: spying, trials: 3, faults: `{"kind":"loss","probability":0.2}`}.start(t)
	series, sigma := misses(r.spied(rounds)), 1/math.Sqrt(rounds)
	total := 0.0
	for i, a := range series {
		near(t, "the loss of one link and trial", stat.Mean(a, nil), 0.2, 5*0.4*sigma)
		near(t, "the correlation with the next round", stat.Correlation(a[1:], a[:rounds-1], nil), 0, 5*sigma)
		for _, b := range series[:i] {
			near(t, "the correlation with another link or trial", stat.Correlation(a, b, nil), 0, 5*sigma)
		}
		total += stat.Mean(a, nil) / float64(len(series))
	}
	near(t, "the loss", total, 0.2, 0.004)

	effect, delivered, dropped := r.report().Faults[0], 0.0, 0.0
	for _, tally := range r.tallies() {
		delivered += tally.Delivered
		dropped += tally.Dropped
	}
	near(t, "the fault's own count", effect.Dropped/effect.Frames, total, 1e-9)
	near(t, "the count of messages", dropped/(delivered+dropped), total, 1e-9)
	near(t, "the mean age of a held ψ", r.report().Staleness.MeanAge, 1/0.8, 0.02)
}

func TestBurstsHaveTheirRateAndLength(t *testing.T) {
	r := world{strategy: spying, trials: 8, faults: `{"kind":"loss","probability":0.3,"burst":10}`}.start(t)
	series := misses(r.spied(2000))
	var lost, bursts, first float64
	for _, a := range series {
		for i, missing := range a {
			lost += missing
			if missing == 1 && (i == 0 || a[i-1] == 0) {
				bursts++
			}
		}
		first += a[0] / float64(len(series))
	}
	near(t, "the loss", lost/2000/float64(len(series)), 0.3, 0.012)
	near(t, "the loss in the first round", first, 0.3, 0.12)
	near(t, "the length of a burst", lost/bursts, 10, 0.4)

	leaky := world{trials: 8, faults: `{"kind":"loss","probability":0.3,"burst":10,"in_burst":0.8,"between_bursts":0.05}`}.start(t).to(2000).report().Faults[0]
	near(t, "the loss of a leaky channel", leaky.Dropped/leaky.Frames, 0.3, 0.012)
}

func TestWhatIsHeardIsWhatWasSentThatLongAgo(t *testing.T) {
	const rounds, lanes = 300, 5
	r := world{strategy: spying, trials: lanes, noise: 1, faults: `{"kind":"loss","probability":0.2},{"kind":"delay","rounds":[0,4]}`}.start(t)
	all, ageSum, uses := r.spied(rounds), 0.0, 0.0
	for round := 30; round <= rounds; round++ {
		for k, neighbours := range r.setting.Graph.Neighbours {
			for i, l := range neighbours {
				h := all[round][k][i]
				for at, v := range h.values {
					age := int(h.ages[at%lanes])
					if v != r.sent[round-age][l][at] || age > int(all[round-1][k][i].ages[at%lanes])+1 {
						t.Fatalf("in round %d agent %d has %v from %d at age %d", round, k, v, l, age)
					}
					ageSum += float64(age)
					uses++
				}
			}
		}
	}
	// The age is above a if no frame of the last a + 1 rounds has arrived.
	want, none := 0.0, 1.0
	for a := range 50 {
		none *= 1 - 0.8*min(float64(a+1)/5, 1)
		want += none
	}
	near(t, "the mean age", ageSum/uses, want, 0.03)
	report := r.report()
	near(t, "the share delayed", report.Faults[1].Delayed/report.Faults[1].Frames, 0.8, 0.01)
	near(t, "their mean delay", report.Faults[1].MeanDelay, 2.5, 0.03)
	if report.Staleness.Overtaken == 0 {
		t.Error("no frame was overtaken")
	}
}

func TestLinkNoiseIsEachReceiversOwnAndPrivacyNoiseIsShared(t *testing.T) {
	const rounds = 400
	r := world{strategy: spying, trials: 10, faults: `{"kind":"noise","variance":0.25}`}.start(t)
	var at1, at2 []float64
	for round, inboxes := range r.spied(rounds)[1:] {
		for i, sent := range r.sent[round+1][0] {
			at1 = append(at1, inboxes[1][0].values[i]-sent)
			at2 = append(at2, inboxes[2][0].values[i]-sent)
		}
	}
	near(t, "the variance of link noise", stat.Variance(at1, nil), 0.25, 0.02)
	near(t, "its correlation between receivers", stat.Correlation(at1, at2, nil), 0, 0.05)

	for distribution, kurtosis := range map[string]float64{"gaussian": 0, "laplace": 3} {
		faults := fmt.Sprintf(`{"kind":"privacy","variance":0.25,"distribution":%q}`, distribution)
		r := world{strategy: spying, trials: 20_000, faults: faults, target: func(int, int) float64 { return 0 }}.start(t)
		inboxes, noise := r.spied(1)[1], r.sent[1][0]
		near(t, distribution+" variance", stat.Variance(noise, nil), 0.25, 0.015)
		near(t, distribution+" kurtosis", stat.ExKurtosis(noise, nil), kurtosis, 0.8)
		if !slices.Equal(inboxes[1][0].values, noise) || !slices.Equal(inboxes[2][0].values, noise) {
			t.Error("neighbours do not hear what a tap sees")
		}
	}
}

func TestChurnHasItsRates(t *testing.T) {
	const rounds = 20_000
	r := world{faults: `{"kind":"churn","probability":0.02,"downtime":10}`}.start(t)
	_, events := through(t, r.schedule, rounds)
	down, departures := 0, 0
	for round := 1; round <= rounds; round++ {
		down += len(r.schedule.At(round).Down)
	}
	for _, e := range events {
		if e.Kind == "down" {
			departures += len(e.Agents)
		}
	}
	near(t, "the share down", float64(down)/8/rounds, 0.2/1.2, 0.015)
	near(t, "the downtime", float64(down)/float64(departures), 10, 0.7)
}

func TestTimeVaryingLinksGoBothWaysAndTakeTurns(t *testing.T) {
	random := world{faults: `{"kind":"time-varying","probability":0.3}`}.start(t).schedule
	turns := world{faults: `{"kind":"time-varying","turns":3,"every":2}`}.start(t).schedule
	absent, away := 0, map[fault.Link]int{}
	for round := 1; round <= 600; round++ {
		cut := random.At(round).Cut
		for _, link := range cut {
			if !slices.Contains(cut, fault.Link{From: link.To, To: link.From}) {
				t.Fatalf("round %d lacks only one direction of %v", round, link)
			}
		}
		absent += len(cut)
		for _, link := range turns.At(round).Cut {
			away[link]++
		}
	}
	near(t, "the share absent", float64(absent)/32/600, 0.3, 0.02)
	if len(away) != 32 {
		t.Fatalf("%d of 32 links take turns", len(away))
	}
	for link, rounds := range away {
		if rounds != 400 {
			t.Fatalf("link %v is away for %d of 600 rounds, want 400", link, rounds)
		}
	}
}

func TestAJumpMovesTheOptimumThatFarWithinTheSubspace(t *testing.T) {
	for name, w := range map[string]world{"consensus": {}, "overlapping": overlapping()} {
		w.trials = 4
		w.faults = `{"kind":"drift","jump":2,"from_round":5}`
		w.target = func(int, int) float64 { return 0 }
		r := w.start(t).to(400)
		// All is at rest at 0 until the jump, and then one step of 0.1 is taken.
		near(t, name+": the error in the round of the jump", r.builder.Curve()[4].MSD, 0.81*4, 1e-9)
		near(t, name+": the error in the end", r.builder.Curve()[399].MSD, 0, 1e-20)
		square := 0.0
		for _, m := range r.machines {
			for _, v := range m.Estimate().V {
				square += v * v / float64(4*len(r.machines))
			}
		}
		near(t, name+": the distance moved", math.Sqrt(square), 2, 1e-9)
	}
}

func TestAWanderingTargetIsTrackedWithTheLagOfTheory(t *testing.T) {
	r := world{trials: 100, faults: `{"kind":"drift","wander":0.1}`, target: func(int, int) float64 { return 0 }}.start(t).to(600)
	near(t, "the error in dB", r.decibels(100, 600), 10*math.Log10(0.01*0.81/(1-0.81)), 0.25)
}

// overlapping has agents of two sizes, which share an entry in different places.
func overlapping() world {
	shared := `{"kind":"overlapping","shared":[{"agents":["0","1","2","3","4"],"entries":[0],"offsets":[0,1,0,2,1]}]}`
	return world{graph: wheel(5), dims: []int{2, 3, 2, 3, 2}, subspace: choose(subspace.Kinds, shared).Value, rule: &weights.Projection{}}
}

func TestADelayInRealUnitsIsRoundedUpPastTheDeadline(t *testing.T) {
	digest := func(faults string) string {
		return world{pace: 10 * time.Millisecond, faults: faults}.start(t).to(12).digest()
	}
	for text, rounds := range map[string]int{"0s": 0, "10ms": 0, "11ms": 1, "20ms": 1, "35ms": 3} {
		if digest(fmt.Sprintf(`{"kind":"delay","time":%q}`, text)) != digest(fmt.Sprintf(`{"kind":"delay","rounds":%d}`, rounds)) {
			t.Errorf("%s is not %d rounds", text, rounds)
		}
	}
	// Of times from 5 to 25 ms, a quarter make the deadline, half are one round late and a quarter two.
	effect := world{pace: 10 * time.Millisecond, trials: 20, faults: `{"kind":"delay","time":"15ms","jitter":"10ms"}`}.start(t).to(100).report().Faults[0]
	near(t, "the share delayed", effect.Delayed/effect.Frames, 0.75, 0.01)
	near(t, "their mean delay", effect.MeanDelay, 4.0/3, 0.01)
}
