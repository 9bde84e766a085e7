package scenarios

import (
	"fmt"
	"slices"
)

var (
	outages      = []string{"cut", "partition", "time-varying", "crash", "join", "churn"}
	disturbances = []string{"loss", "delay", "noise", "straggler", "byzantine", "privacy", "drift"}
)

// faults adds one or two.
func (d *draft) faults(onlyOutages bool) {
	kinds := outages
	if !onlyOutages {
		kinds = slices.Concat(outages, disturbances)
	}
	d.line("faults:")
	for len(d.Faults) == 0 || len(d.Faults) == 1 && d.chance(0.3) {
		kind := d.pick(kinds...)
		d.Faults = append(d.Faults, kind)
		d.line("  - {kind: %s, %s, %s}", kind, d.faultKeys(kind), d.window(kind))
	}
}

func (d *draft) window(kind string) string {
	from := d.between(2, d.Rounds)
	switch {
	case kind == "join" || d.chance(0.2):
		return fmt.Sprintf("from_round: %d", from)
	case d.chance(0.3):
		return fmt.Sprintf("from_round: %d, to_round: %d", from/2, from)
	}
	return "from_round: 1"
}

func (d *draft) faultKeys(kind string) string {
	some := fmt.Sprintf("count: %d", d.between(1, d.Agents/3))
	switch kind {
	case "loss":
		if d.chance(0.4) {
			return fmt.Sprintf("probability: %.2g, burst: %.0f", d.logUniform(0.05, 0.6), d.logUniform(2, 50))
		}
		return fmt.Sprintf("probability: %.2g", d.logUniform(0.05, 0.9))
	case "delay":
		return "rounds: " + d.pick("1", "3", "20", "[0, 5]")
	case "noise":
		return fmt.Sprintf("variance: %.2g", d.logUniform(1e-6, 0.01))
	case "cut":
		return fmt.Sprintf("agents: [%d], direction: %s", d.IntN(d.Agents), d.pick("both", "out", "in"))
	case "partition":
		return d.pick("agents: [0, 1]", "name: halves"+fmt.Sprint(len(d.Faults)))
	case "time-varying":
		return d.pick("probability: 0.2", "probability: 0.7", "turns: 2", "turns: 3") + ", every: " + d.pick("1", "1", "10")
	case "crash":
		return some + ", state: " + d.pick("keep", "lose")
	case "churn":
		return fmt.Sprintf("probability: %.2g, state: %s", d.logUniform(0.001, 0.03), d.pick("keep", "lose"))
	case "straggler":
		return fmt.Sprintf("%s, every: %.0f", some, d.logUniform(2, 30))
	case "byzantine":
		return "count: 1, attack: " + d.pick("sign-flip", "noise", "constant", "nan")
	case "privacy":
		return fmt.Sprintf("variance: %.2g, distribution: %s", d.logUniform(1e-6, 0.01), d.pick("gaussian", "laplace"))
	case "drift":
		return d.pick("jump: 1", "wander: 0.001", "wander: 0.01")
	}
	return some
}

func (d *draft) coping() {
	if d.chance(0.25) {
		d.line("coping: {missing: %s, repair: %s, damping: %s}",
			d.pick("hold", "own"), d.pick("auto", "local", "redesign", "off"), d.pick("auto", "always", "off"))
	}
}
