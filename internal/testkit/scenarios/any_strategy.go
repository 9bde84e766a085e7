package scenarios

import "fmt"

// ownKeys are keys that only one strategy has.
var ownKeys = map[string][]string{
	"atc":               {"exchanges: 2", "exchanges: 3"},
	"cta":               {"exchanges: 2"},
	"dgd":               {"lazy: auto", "lazy: always", "lazy: off", "exchanges: 2"},
	"exact-diffusion":   {"gain: 0.5", "exchanges: 2"},
	"gradient-tracking": {"lazy: always", "lazy: off", "exchanges: 2"},
	"push-sum":          {"sums: running", "sums: plain", "exchanges: 2"},
	"trimmed-mean":      {"trim: 0.1", "trim: 0"},
	"admm":              {"rho: 0.3", "alpha: 0.9"},
	"clipped-gossip":    {"delta: 0.2"},
	"krum":              {"liars: 0", "keep: 2"},
	"fedavg":            {"clients: 0.5", "clients: 0.1"},
}

func (d *anyDraft) anyStrategy() {
	if d.cost == "var" {
		d.line("weights: {rule: %s}", d.pick("metropolis, rho: 0.9", "laplacian, rho: 0.8, lambda: 0.9"))
		return
	}
	kinds := []string{"atc", "atc", "cta", "dgd", "exact-diffusion", "gradient-tracking", "extra"}
	rules := []string{"optimal", "least-error", "identity", "projection"}
	switch {
	case d.changing && d.chance(0.9):
		d.line("strategy: {kind: %s%s}", d.pick("atc", "cta", "dgd", "gradient-tracking"), d.strategyKeys())
		return
	case d.directed:
		kinds, rules = []string{"atc", "push-sum", "push-sum", "cta", "median"}, []string{"out-degree", "uniform"}
	case d.consensus:
		kinds = append(kinds, "atc", "push-sum", "trimmed-mean", "median", "admm", "clipped-gossip", "krum")
		if d.graphKind == "star" || d.graphKind == "complete" {
			kinds = append(kinds, "fedavg", "fedavg", "fedavg", "fedavg")
		}
		rules = append(rules, "metropolis", "laplacian", "uniform", "hastings", "relative-variance", "adaptive", "adaptive, nu: 0.2",
			"smooth", "smooth, eta: 3")
		if d.graphKind == "complete" {
			rules = append(rules, "file, file: "+d.matrix("weights.csv", d.Agents, d.Agents, d.lazyWeight))
		}
	}
	kind := d.pick(kinds...)
	keys := d.strategyKeys()
	if own := ownKeys[kind]; own != nil {
		keys += d.maybe(0.4, own...)
	}
	d.line("strategy: {kind: %s%s}", kind, keys)
	if d.chance(0.3) || kind == "atc" && d.chance(0.5) {
		d.line("weights: {rule: %s}", d.pick(rules...))
	}
}

// lazyWeight is for a complete graph.
func (d *anyDraft) lazyWeight(i, j int) float64 {
	if i == j {
		return 1 - 0.05*float64(d.Agents-1)
	}
	return 0.05
}

// strategyKeys are those that every strategy takes. A few step sizes diverge.
func (d *anyDraft) strategyKeys() string {
	step := fmt.Sprintf("%.2g", d.logUniform(0.005, 0.3)/float64(d.dim))
	keys := ", step_size: " + step
	switch {
	case d.chance(0.1):
		keys = ", step_size: " + d.pick("[0.005, 0.02]", "{near: 0.02, default: "+step+"}")
	case d.chance(0.04):
		keys = ", step_size: 4"
	}
	if d.cost == "lms" && d.chance(0.05) {
		keys += ", start: {file: " + d.matrix("start.csv", d.Agents, d.dim, func(int, int) float64 { return d.NormFloat64() }) + "}"
	} else {
		keys += d.maybe(0.25, "start: zero", "start: optimum", "start: random")
	}
	if d.chance(0.2) {
		keys += ", schedule: " + d.pick("constant", "inverse", "inverse-sqrt, decay_rounds: 5", "halving, decay_rounds: 20")
	}
	return keys + d.maybe(0.15, "local_steps: 3") + d.maybe(0.15, "momentum: 0.5")
}

func (d *anyDraft) anyCompression() {
	if d.chance(0.25) && (!d.changing || d.chance(0.1)) {
		kind := d.pick("quantise", "quantise, bits: 1", "top-k", "top-k, share: 0.4", "random-k, share: 0.5", "qsgd", "qsgd, bits: 9")
		d.line("compression: {kind: %s%s}", kind, d.maybe(0.2, "mixing: 0.3"))
	}
}
