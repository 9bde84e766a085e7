package schedule_test

import (
	"fmt"
	"math"
	"testing"
)

// model describes faults to a plain simulation of one coordinate, which shares
// no code with the machine. All its functions may be nil.
type model struct {
	down    func(k, round int) bool
	forgets func(k, round int) bool
	idle    func(k, round int) bool
	cut     func(from, to, round int) bool
	delay   func(from, to, round int) int // or lost
	lie     func(k, round int, psi float64) float64
	damping func(round int) float64

	own, unrepaired bool
	sequence        bool // each round's graph has its own Metropolis weights
}

const lost = math.MaxInt32

func (m model) simulate(r *run, rounds int) []float64 {
	g, n := r.setting.Graph, len(r.specs)
	is := func(f func(int, int) bool, k, round int) bool { return f != nil && f(k, round) }
	gone := func(l, k, round int) bool { return is(m.down, l, round) || m.cut != nil && m.cut(l, k, round) }
	unused := func(l, k, round int) bool { return !m.unrepaired && (gone(l, k, round) || gone(k, l, round)) }
	degree := func(k, round int) (count int) {
		for _, l := range g.Neighbours[k] {
			if !m.sequence || !unused(l, k, round) {
				count++
			}
		}
		return count
	}
	w, sent := make([]float64, n), make([][]float64, rounds+1)
	newest := func(l, k, by int) int {
		for round := by; round > 0; round-- {
			if !gone(l, k, round) && !is(m.idle, l, round) && !math.IsNaN(sent[round][l]) && (m.delay == nil || round+m.delay(l, k, round) <= by) {
				return round
			}
		}
		return 0
	}
	for round := 1; round <= rounds; round++ {
		psi := make([]float64, n)
		sent[round] = make([]float64, n)
		for k := range w {
			if is(m.forgets, k, round) {
				w[k] = 0
			}
			psi[k] = w[k] - stepSize*(w[k]-r.specs[k].Shard.Target[0])
			sent[round][k] = psi[k]
			if m.lie != nil {
				sent[round][k] = m.lie(k, round, psi[k])
			}
		}
		for k := range w {
			if is(m.down, k, round) || is(m.idle, k, round) {
				continue
			}
			pull, ages, given := 0.0, 0.0, 0.0
			for _, l := range g.Neighbours[k] {
				from, weight := newest(l, k, round), 1/float64(1+max(degree(k, round), degree(l, round)))
				ages += weight * float64(round-from)
				given += weight
				if from == 0 || unused(l, k, round) || m.own && from == newest(l, k, round-1) {
					continue
				}
				pull += weight * (sent[from][l] - psi[k])
			}
			if m.damping != nil {
				pull /= max(m.damping(round), ages/given)
			}
			w[k] = psi[k] + pull
		}
	}
	return w
}

func within(round, from, to int) bool { return from <= round && round <= to }

func when[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}

func TestFaultsMatchAPlainSimulation(t *testing.T) {
	crashed := func(k, round int) bool { return (k == 2 || k == 3) && within(round, 4, 9) }
	everyDelay := func(d, from, to int) func(int, int, int) int {
		return func(_, _, round int) int { return when(within(round, from, to), d, 0) }
	}
	for name, c := range map[string]struct {
		faults, coping string
		model
	}{
		"none":               {},
		"loss of all, held":  {faults: `{"kind":"loss","probability":1,"from_round":4,"to_round":9}`, model: model{delay: everyDelay(lost, 4, 9)}},
		"loss of all, own":   {faults: `{"kind":"loss","probability":1,"from_round":4,"to_round":9}`, coping: `{"missing":"own"}`, model: model{delay: everyDelay(lost, 4, 9), own: true}},
		"loss from round 1":  {faults: `{"kind":"loss","probability":1,"to_round":1}`, model: model{delay: everyDelay(lost, 1, 1)}},
		"loss for good":      {faults: `{"kind":"loss","probability":1}`, model: model{delay: everyDelay(lost, 1, 99)}},
		"delay from round 1": {faults: `{"kind":"delay","rounds":3}`, model: model{delay: everyDelay(3, 1, 99)}},
		"delay in a window":  {faults: `{"kind":"delay","rounds":2,"from_round":4,"to_round":9}`, model: model{delay: everyDelay(2, 4, 9)}},
		"delay, own":         {faults: `{"kind":"delay","rounds":2,"from_round":4,"to_round":9}`, coping: `{"missing":"own"}`, model: model{delay: everyDelay(2, 4, 9), own: true}},
		"delay, damped":      {faults: `{"kind":"delay","rounds":2,"from_round":4,"to_round":9}`, coping: `{"damping":"always"}`, model: model{delay: everyDelay(2, 4, 9), damping: func(round int) float64 { return when(within(round, 4, 9), 3.0, 1) }}},
		"long loss, damped": {faults: `{"kind":"loss","probability":1,"agents":["1"],"from_round":3}`, coping: `{"damping":"always"}`, model: model{
			delay: func(l, k, round int) int { return when(round >= 3 && (l == 1 || k == 1), lost, 0) }, damping: func(int) float64 { return 1 }}},
		"crash":                  {faults: `{"kind":"crash","agents":["2","3"],"from_round":4,"to_round":9}`, model: model{down: crashed}},
		"crash without repair":   {faults: `{"kind":"crash","agents":["2","3"],"from_round":4,"to_round":9}`, coping: `{"repair":"off"}`, model: model{down: crashed, unrepaired: true}},
		"crash that loses state": {faults: `{"kind":"crash","agents":["2","3"],"from_round":4,"to_round":9,"state":"lose"}`, model: model{down: crashed, forgets: func(k, round int) bool { return crashed(k, round) }}},
		"join":                   {faults: `{"kind":"join","agents":["5"],"from_round":6}`, model: model{down: func(k, round int) bool { return k == 5 && round < 6 }}},
		"one-way cut":            {faults: `{"kind":"cut","links":[["1","2"]],"direction":"out","from_round":3}`, model: model{cut: func(l, k, round int) bool { return l == 1 && k == 2 && round >= 3 }}},
		"cut of what one hears":  {faults: `{"kind":"cut","agents":["4"],"direction":"in"}`, model: model{cut: func(_, k, _ int) bool { return k == 4 }}},
		"partition":              {faults: `{"kind":"partition","groups":[["0","1"],["2"]],"from_round":3,"to_round":8}`, model: model{cut: func(l, k, round int) bool { return within(round, 3, 8) && (k < 2 != (l < 2) || k == 2 || l == 2) }}},
		"sign flip":              {faults: `{"kind":"byzantine","agents":["6"],"scale":2,"from_round":3}`, model: model{lie: func(k, round int, psi float64) float64 { return when(k == 6 && round >= 3, -2*psi, psi) }}},
		"constant":               {faults: `{"kind":"byzantine","agents":["6"],"attack":"constant","scale":9}`, model: model{lie: func(k, _ int, psi float64) float64 { return when(k == 6, 9, psi) }}},
		"NaN":                    {faults: `{"kind":"byzantine","agents":["6"],"attack":"nan","from_round":3,"to_round":8}`, model: model{lie: func(k, round int, psi float64) float64 { return when(k == 6 && within(round, 3, 8), math.NaN(), psi) }}},
		"stacked on one link": {
			faults: `{"kind":"delay","rounds":1},{"kind":"delay","rounds":3,"links":[["0","1"]],"from_round":3,"to_round":6},{"kind":"loss","probability":1,"agents":["1"],"direction":"out","from_round":6,"to_round":8}`,
			model: model{delay: func(l, k, round int) int {
				return when(l == 1 && within(round, 6, 8), lost, when(l+k == 1 && within(round, 3, 6), 4, 1))
			}}},
	} {
		t.Run(name, func(t *testing.T) {
			r := world{faults: c.faults, coping: c.coping, trials: 3}.start(t)
			for rounds := 1; rounds <= 14; rounds++ {
				r.to(rounds).matches(c.simulate(r, rounds), func(k int) bool { return c.down == nil || !c.down(k, rounds) })
			}
		})
	}
}

func (r *run) matches(want []float64, counts func(agent int) bool) {
	r.Helper()
	for k, m := range r.machines {
		for _, got := range m.Estimate().Row(0) {
			if counts(k) && !(math.Abs(got-want[k]) < 1e-12) {
				r.Fatalf("after round %d agent %d has %v, want %v", r.round, k, got, want[k])
			}
		}
	}
}

func TestRandomOutagesMatchAPlainSimulationOfWhatTheScheduleShows(t *testing.T) {
	const rounds = 60
	r := world{faults: `{"kind":"churn","probability":0.05,"downtime":4,"from_round":3,"to_round":50},{"kind":"time-varying","probability":0.3,"every":2}`}.start(t).to(rounds)
	down, cut := map[[2]int]bool{}, map[[3]int]bool{}
	for round := rounds; round > 0; round-- {
		state := r.schedule.At(round)
		for _, k := range state.Down {
			down[[2]int{k, round}] = true
		}
		for _, link := range state.Cut {
			cut[[3]int{link.From, link.To, round}] = true
		}
	}
	if effects := r.report().Faults; len(down) == 0 || effects[0].RoundsOut != float64(len(down)) || effects[1].Dropped != float64(len(cut)) {
		t.Errorf("%d agent-rounds were down and %d frames cut, but the report has %+v", len(down), len(cut), effects)
	}
	m := model{sequence: true, down: func(k, round int) bool { return down[[2]int{k, round}] }, cut: func(l, k, round int) bool { return cut[[3]int{l, k, round}] }}
	r.matches(m.simulate(r, rounds), func(int) bool { return true })
}

func TestAStragglerTakesOneRoundInEveryFew(t *testing.T) {
	r := world{faults: `{"kind":"straggler","agents":["1","4"],"every":3,"from_round":2}`}.start(t).to(31)
	m := model{idle: func(k, round int) bool { return r.sent[round][k] == nil }}
	r.matches(m.simulate(r, 31), func(int) bool { return true })
	if out := r.report().Faults[0].RoundsOut; out != 40 {
		t.Errorf("two agents sat out %v of 30 rounds each, want 40 in all", out)
	}
}

func TestAnAgentTellsWhatItHeard(t *testing.T) {
	r := world{faults: `{"kind":"crash","agents":["1"]},{"kind":"delay","rounds":1,"links":[["0","2"]]},{"kind":"loss","probability":1,"links":[["0","6"]]}`}.start(t).to(3)
	if got, want := fmt.Sprint(r.machines[0].Heard(r.round)), "[7] [2] [1 6]"; got != want {
		t.Errorf("the fresh, stale and missing are %s, want %s", got, want)
	}
}
