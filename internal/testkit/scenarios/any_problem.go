package scenarios

import (
	"fmt"
	"strconv"
	"strings"
)

func (d *anyDraft) anyGraph() {
	d.graphKind = d.pick("erdos-renyi", "geometric", "ring", "ring", "path", "star", "grid", "complete", "complete",
		"regular", "small-world", "scale-free", "exponential", "file", "coordinates", "sequence")
	d.changing = d.graphKind == "sequence"
	keys := d.graphKeys(d.graphKind)
	switch d.graphKind {
	case "erdos-renyi":
		d.directed = d.chance(0.3)
		keys += fmt.Sprintf(", directed: %t", d.directed) + d.maybe(0.3, "largest_component: true")
	case "grid":
		if d.Agents%2 == 0 {
			keys = fmt.Sprintf("rows: 2, columns: %d", d.Agents/2)
		}
		keys += d.maybe(0.3, "wrap: true")
	case "small-world":
		keys += d.maybe(0.5, "probability: 0.4")
	case "scale-free":
		keys += d.maybe(0.5, "attach: 1", "attach: 3")
	case "exponential":
		d.directed = true
		d.changing = d.chance(0.5)
		keys += fmt.Sprintf(", one_peer: %t", d.changing)
	case "sequence":
		link := func(i int) []float64 { return []float64{float64(1 + i%3), float64(i), float64((i + 1) % d.Agents)} }
		d.line("graph: {kind: sequence, file: %s}", d.table("sequence.csv", "round,from,to", d.Agents, link))
		return
	}
	if d.timing != asynchronous && d.chance(0.08) {
		d.changing = true
		keys += ", peers: " + d.pick("1", "2")
	}
	d.line("graph: {kind: %s, %s}", d.graphKind, keys)
}

func (d *anyDraft) anyTask() {
	d.dim = d.between(1, 5)
	if d.chance(0.2) {
		d.dim = d.between(30, 40) // links share what they keep of frames this large
	}
	d.cost = d.pick("lms", "lms", "lms", "lms", "lms", "var", "least-squares", "logistic", "softmax", "mlp", "average", "series")
	keys := fmt.Sprint("dim: ", d.dim)
	switch d.cost {
	case "lms":
		keys = d.lmsKeys()
	case "var":
		keys += d.maybe(0.5, "noise_variance: [0.5, 2]")
	case "average":
	case "series":
		d.dim = 1
		var names []string
		for k := range d.Agents {
			names = append(names, strconv.Itoa(k))
		}
		file := d.table("series.csv", strings.Join(names, ","), 5, func(int) []float64 { return d.normals(d.Agents, 2) })
		keys = fmt.Sprintf("data: {file: %s}, hold: %d, repeat: true", file, d.between(1, 10)) + d.maybe(0.7, "noise_variance: [0.1, 0.3]")
	default:
		keys = d.dataKeys()
	}
	d.line("task: {kind: %s, %s}", d.cost, keys)
}

func (d *anyDraft) lmsKeys() string {
	keys := fmt.Sprint("dim: ", d.dim) + d.maybe(0.3, "regressor_variance: 1", "regressor_variance: {near: 2, default: [0.1, 1]}") +
		d.maybe(0.3, "noise_variance: 0.001", "noise_variance: {far: [0.1, 1]}") + d.maybe(0.15, "regressor_correlation: 0.7") + d.maybe(0.1, "l1: 0.05")
	if d.chance(0.1) {
		file := d.matrix("target.csv", d.Agents, d.dim, func(int, int) float64 { return d.NormFloat64() })
		return keys + ", target: {kind: file, file: " + file + "}"
	}
	return keys + d.maybe(0.3, "target: {kind: smooth, tau: 2, link_weight: 0.3}", "target: {kind: common, values: {near: 1, default: -1}}")
}

func (d *anyDraft) dataKeys() string {
	d.dim = min(d.dim, 8)
	file := d.examples(d.cost != "least-squares")
	data := "file: " + file + d.maybe(0.5, "held_out: 0.2", "held_out_file: "+file)
	keys := ""
	switch {
	case d.cost != "least-squares" && d.chance(0.5):
		classes := 2
		if d.cost != "logistic" {
			classes = d.between(2, 4)
		}
		data = fmt.Sprintf("generate: {rows: %d, features: %d, classes: %d%s}%s", 10*d.Agents, d.dim, classes,
			d.maybe(0.5, "clusters: 2", "spread: 0.5"), d.maybe(0.5, "held_out: 0.2"))
	case d.cost == "logistic":
		keys = d.maybe(0.5, "positive: -1")
	}
	if d.cost == "mlp" {
		keys = ", hidden: " + d.pick("[3]", "[4, 2]")
	}
	data += d.maybe(0.5, "split: even", "split: dirichlet", "split: dirichlet, alpha: 5") + d.maybe(0.3, "weigh: equal", "weigh: rows")
	return fmt.Sprintf("data: {%s}, ridge: %.2g", data, d.logUniform(0.01, 1)) + keys + d.maybe(0.7, "batch: all", "batch: 1", "batch: 4") +
		d.maybe(0.4, "scaling: none", "scaling: standard", "scaling: max") + d.maybe(0.4, "intercept: true", "intercept: false") + d.maybe(0.1, "l1: 0.02")
}

func (d *anyDraft) anySubspace() {
	d.consensus = d.directed || d.changing || d.cost == "var" || d.dim > 8 || d.chance(0.75)
	if d.consensus {
		if d.chance(0.1) {
			d.line("subspace: {kind: consensus}")
		}
		return
	}
	kinds := []string{
		"laplacian, rank: 2" + d.maybe(0.1, "weighted: true"),
		"clusters, clusters: [[0, 1], [2, 3]]",
		"overlapping, shared: [{entries: [0]}]",
		fmt.Sprintf("overlapping, shared: [{agents: [0, 1], entries: [0], offsets: [0, %d]}]", d.dim-1),
		"file, file: " + d.matrix("basis.csv", d.Agents, 1, func(int, int) float64 { return d.logUniform(0.3, 3) }),
	}
	if d.placed {
		kinds = append(kinds, "polynomial, degree: 1", "polynomial, degree: 0")
	}
	d.line("subspace: {kind: %s}", d.pick(kinds...))
}
