package schedule_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/internal/testkit"
)

// everyKind leaves each fault's window open, for a test to append.
var everyKind = []string{
	`{"kind":"loss","probability":0.3`,
	`{"kind":"loss","probability":0.3,"burst":4,"agents":["1","2"]`,
	`{"kind":"delay","rounds":[0,3]`,
	`{"kind":"delay","rounds":2,"links":[["0","1"]]`,
	`{"kind":"noise","variance":0.01`,
	`{"kind":"cut","links":[["3","4"]],"direction":"out"`,
	`{"kind":"partition"`,
	`{"kind":"time-varying","probability":0.2,"every":2`,
	`{"kind":"crash","agents":["5"],"state":"lose"`,
	`{"kind":"churn","probability":0.1,"downtime":3`,
	`{"kind":"straggler","count":2`,
	`{"kind":"byzantine","agents":["6"],"attack":"nan"`,
	`{"kind":"byzantine","agents":["7"],"attack":"noise"`,
	`{"kind":"privacy","variance":0.01`,
	`{"kind":"drift","jump":1,"wander":0.01`,
	`{"kind":"trace","file":"every-kind.csv","repeat":6`,
	`{"kind":"noise","variance":0.01,"agents":["4"],"for":6,"repeat":7`,
}

const quantised = `{"kind":"quantise","bits":4}`

func allAtOnce(window string) string {
	return strings.Join(everyKind, window+"},") + window + `},{"kind":"join","agents":["2"],"from_round":9}`
}

func TestEveryKindIsInTheTestsAndChangesTheRun(t *testing.T) {
	for _, kind := range fault.Kinds.Names() {
		// Those that bear only on time change no digest here, and are tested under the simulated clock.
		if !strings.Contains(allAtOnce(""), `"`+kind+`"`) && !slices.Contains([]string{"latency", "bandwidth", "access", "compute"}, kind) {
			t.Errorf("no test uses %s", kind)
		}
	}
	clean := world{noise: 1, trials: 2}.start(t).to(20).digest()
	for _, f := range everyKind {
		if (world{noise: 1, trials: 2, faults: f + "}"}).start(t).to(20).digest() == clean {
			t.Errorf("%s} changed nothing", f)
		}
	}
}

func TestARateOfZeroIsNoFault(t *testing.T) {
	for _, w := range []world{{}, {codec: quantised}, {coping: `{"missing":"own","repair":"off","damping":"always"}`}, {deadline: true}} {
		w.noise, w.trials = 1, 3
		clean := world{noise: 1, trials: 3, codec: w.codec}.start(t).to(20).digest()
		w.faults = `{"kind":"loss","probability":0},{"kind":"loss","probability":0,"burst":5},{"kind":"delay","rounds":0},{"kind":"noise","variance":0},
			{"kind":"privacy","variance":0},{"kind":"churn","probability":0},{"kind":"time-varying"},{"kind":"drift"},{"kind":"crash","count":0},
			{"kind":"byzantine","count":0},{"kind":"straggler","count":8,"every":1},{"kind":"join","count":3},{"kind":"cut","disabled":true}`
		if r := w.start(t).to(20); r.digest() != clean || r.changes > 0 {
			t.Errorf("%+v differs from the clean run, with %d changes", w, r.changes)
		}
	}
}

func TestAmendmentsDoNotDependOnHowTheyAreAskedFor(t *testing.T) {
	w := world{noise: 1, trials: 2, faults: allAtOnce(`,"from_round":5,"to_round":30`)}
	whole, stepped := w.start(t).to(40), w.start(t)
	for round := 1; round <= 40; round++ {
		stepped.to(round).schedule.At(round / 2)
	}
	if whole.digest() != stepped.digest() || !reflect.DeepEqual(whole.events, stepped.events) {
		t.Error("asking round by round gives another run")
	}
}

func TestARestoredAgentCarriesOnAlike(t *testing.T) {
	for _, w := range []world{{}, {codec: quantised}, {coping: `{"missing":"own","repair":"off"}`}, {strategy: `{"kind":"push-sum"}`}} {
		w.noise = 1
		w.trials = 3
		w.faults = allAtOnce(`,"from_round":5,"to_round":20`)
		straight, broken := w.start(t).to(25), w.start(t)
		for round := 1; round <= 25; round++ {
			broken.to(round).resume()
		}
		if straight.digest() != broken.digest() || !reflect.DeepEqual(straight.tallies(), broken.tallies()) {
			t.Errorf("restoring changes the run of %+v", w)
		}
		if strings.Contains(straight.digest(), "[NaN") {
			t.Errorf("NaN got into an estimate in %+v", w)
		}
	}
}

func TestLiveFaultsGiveTheBitsOfTheSameFaultsScripted(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		w := world{noise: 1, trials: 2, faults: `{"kind":"join","agents":["2"],"from_round":12},{"kind":"loss","probability":0.5,"from_round":15}`,
			coping: rapid.SampledFrom([]string{"", `{"repair":"off"}`, `{"missing":"own","damping":"always"}`}).Draw(rt, "coping")}
		live := w.start(t)
		// A checkpoint may be older than faults that a resumed run knows from the start.
		resumed, checkpoint := w.start(t), rapid.IntRange(0, 8).Draw(rt, "checkpoint")
		for i := range 8 {
			runs := []*run{live, resumed}[:when(i < checkpoint, 2, 1)]
			round := live.round + rapid.IntRange(0, 3).Draw(rt, "wait")
			remove := rapid.SampledFrom(live.schedule.List()).Draw(rt, "to remove")
			add := parseFaults(rapid.SampledFrom(everyKind).Draw(rt, "to add") + "}")[0]
			add.Value.Common().FromRound = rapid.IntRange(1, 20).Draw(rt, "from")
			lasts, removes := rapid.IntRange(0, 6).Draw(rt, "lasts"), rapid.Bool().Draw(rt, "removes")
			for _, r := range runs {
				r.to(round)
				if removes && !remove.Disabled && (remove.To == 0 || remove.To > round+1) {
					testkit.Must(r.schedule.Remove([]string{remove.Name}, r.save))
				} else {
					testkit.Must(r.schedule.Add(add, lasts, r.save))
				}
			}
		}
		live.to(35)

		scripted := w.start(t)
		scripted.setting.Faults = live.setting.Faults
		scripted.boot()
		scripted.to(35)
		if scripted.digest() != live.digest() || !reflect.DeepEqual(scripted.report(), live.report()) || !reflect.DeepEqual(scripted.events, live.events) {
			rt.Fatalf("the replay of %v differs", live.schedule.List())
		}
		resumed.setting.Faults = live.setting.Faults
		if resumed.resume().to(35).digest() != live.digest() {
			rt.Fatalf("resuming %v differs", live.schedule.List())
		}
	})
}

func TestAMissedDeadlineIsCopedWithLikeALoss(t *testing.T) {
	lossy := world{noise: 1, faults: `{"kind":"loss","probability":1,"agents":["3"],"direction":"out","from_round":4,"to_round":6}`}.start(t).to(10)
	r := world{noise: 1, deadline: true}.start(t)
	r.late = func(from, _ int) bool { return from == 3 && within(r.round, 4, 6) }
	if r.to(10).digest() != lossy.digest() {
		t.Error("the runs differ")
	}
	if tally := r.machines[2].Tally(); tally.Missed != 3 || tally.Dropped != 0 {
		t.Errorf("got %+v, want 3 missed and none dropped", tally)
	}
}

func TestRestoreRefusesAnyOtherState(t *testing.T) {
	w := world{trials: 2, faults: allAtOnce("")}
	state := w.start(t).to(5).machines[0].Save()
	m := w.start(t).machines[0]
	for n := range state {
		if m.Restore(state[:n]) == nil {
			t.Fatalf("took %d of %d bytes", n, len(state))
		}
	}
	if m.Restore(append(slices.Clone(state), 0)) == nil || (world{trials: 3}).start(t).machines[0].Restore(state) == nil {
		t.Error("took a state with a byte too many, or of other trials")
	}
}

func TestAnAgentThatSkipsRoundsMissesNoDriftAndNoRestart(t *testing.T) {
	skipping := func(w world, from, to int) *run {
		r := w.start(t).to(from - 1)
		amendments, _ := through(t, r.schedule, to)
		for _, amendment := range amendments {
			for _, change := range amendment.Changes {
				r.machines[change.Agent].Amend(change)
			}
		}
		r.round = to
		return r
	}
	drifting := world{deadline: true, faults: `{"kind":"drift","jump":1,"wander":0.1,"from_round":5,"to_round":8},{"kind":"delay","rounds":[0,3],"to_round":20}`}
	near(t, "where an agent ends", skipping(drifting, 4, 10).to(500).machines[0].Estimate().V[0], drifting.start(t).to(500).machines[0].Estimate().V[0], 1e-9)

	r := skipping(world{deadline: true, faults: `{"kind":"crash","agents":["0"],"from_round":5,"to_round":8,"state":"lose"}`}, 4, 10).to(11)
	near(t, "the first ψ of an agent that starts afresh", r.sent[len(r.sent)-1][0][0], stepSize*r.specs[0].Shard.Target[0], 1e-15)
}
