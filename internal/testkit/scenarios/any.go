package scenarios

import (
	"fmt"
	"math/rand/v2"
)

// How a scenario of DrawAny keeps time.
type timing int

const (
	untimed timing = iota
	waiting
	deadlines
	asynchronous
)

// anyDraft is a draft of DrawAny, with what its later sections must know of the earlier ones.
type anyDraft struct {
	*draft
	timing          timing
	trials          int
	graphKind, cost string
	changing        bool // the graph is a sequence
	inTime, rolls   bool // of the fault that is being drawn
}

// DrawAny returns a tiny scenario that may combine any kinds and keys, but for those that say how a file is read.
// Its runs take some tens of milliseconds, and are too short to settle.
func DrawAny(seed uint64) Scenario {
	d := &anyDraft{draft: &draft{Rand: rand.New(rand.NewPCG(seed, 0xa11f3a7))}}
	d.Files = map[string]string{}
	d.Agents = d.between(4, 12)
	d.Rounds = int(d.logUniform(20, 160))
	d.timing = []timing{untimed, untimed, untimed, waiting, waiting, deadlines, asynchronous}[d.IntN(7)]
	d.line("seed: %d", seed)
	d.line("groups: {near: [0, 1], far: [2..%d]}", d.Agents-1)
	d.anyTrials()
	d.anyGraph()
	d.anyTask()
	d.anyClock()
	if d.timing == asynchronous {
		d.line("strategy: {kind: %s%s}", d.pick("gossip", "ad-psgd", "gossip-learning"), d.strategyKeys())
	} else {
		d.anySubspace()
		d.anyStrategy()
		d.anyCompression()
	}
	d.anyFaults()
	d.coping()
	d.anyMeasurements()
	return d.Scenario
}

// maybe returns, with chance p, one of the keys with a comma before it.
func (d *draft) maybe(p float64, keys ...string) string {
	if !d.chance(p) {
		return ""
	}
	return ", " + d.pick(keys...)
}

func (d *anyDraft) anyTrials() {
	d.trials = []int{1, 1, 2, 3, 8, 16, 19, 27, 33, 41}[d.IntN(10)]
	d.line("trials: %d", d.trials)
	if d.trials >= 16 && d.timing != asynchronous && d.chance(0.85) {
		d.line("trial_groups: %d", d.between(2, d.trials/8))
	}
}

func (d *anyDraft) anyMeasurements() {
	if d.chance(0.15) {
		d.line("score_every: %d", d.between(1, 9))
	}
	if d.chance(0.15) {
		switch d.cost {
		case "var":
		case "series":
			d.line("goal: {msd_target_db: -3}")
		case "softmax", "mlp":
			d.line("goal: {%s}", d.pick("held_out_accuracy: 0.6", "loss: 0.9"))
		default:
			d.line("goal: {msd_db: %d}", d.between(-10, 3))
		}
	}
	if d.chance(0.25) {
		d.line("observer: {agents: %s%s}", d.pick("3", "all", "[0, 2, 3]"), d.maybe(0.5, "taps: psi", "taps: state")+
			d.maybe(0.8, "from_round: 1", "from_round: 3", "from_round: 9")+d.maybe(0.2, "estimator: auto", "level: 0.05", "window: 10")+
			d.maybe(0.4, "record: csv", "record: npy"))
	}
}

// matrix makes a file without a header, and returns its name.
func (d *draft) matrix(name string, rows, columns int, cell func(i, j int) float64) string {
	d.Files[name] = ""
	for i := range rows {
		for j := range columns - 1 {
			d.Files[name] += fmt.Sprintf("%.4g,", cell(i, j))
		}
		d.Files[name] += fmt.Sprintf("%.4g\n", cell(i, columns-1))
	}
	return name
}
