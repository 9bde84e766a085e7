package scenarios

import (
	"fmt"
	"strconv"
	"strings"
)

func (d *draft) graph() {
	kind := d.pick("erdos-renyi", "geometric", "geometric", "ring", "ring", "path", "star", "grid", "complete",
		"regular", "small-world", "scale-free", "file", "coordinates")
	d.line("graph: {kind: %s, %s}", kind, d.graphKeys(kind))
}

func (d *draft) graphKeys(kind string) string {
	keys := fmt.Sprintf("agents: %d", d.Agents)
	switch kind {
	case "erdos-renyi":
		keys += ", probability: 0.7"
	case "geometric":
		keys += ", radius: 0.7"
		d.placed = true
	case "ring":
		d.directed = d.chance(0.25)
		keys += fmt.Sprintf(", reach: %d, directed: %t", d.between(1, min(3, (d.Agents-1)/2)), d.directed)
	case "regular", "small-world":
		keys += fmt.Sprintf(", degree: %d", min(4, (d.Agents-1)/2*2))
	case "file":
		for k := 1; k < d.Agents; k++ {
			d.Files["graph.edges"] += fmt.Sprintf("%d %d\n", d.IntN(k), k)
		}
		keys = "file: graph.edges"
	case "coordinates":
		place := func(k int) []float64 { return []float64{float64(k), d.Float64(), d.Float64()} }
		keys = fmt.Sprintf("file: %s, neighbours: %d", d.table("places.csv", "id,x,y", d.Agents, place), min(4, d.Agents-1))
		d.placed = true
	}
	return keys
}

func (d *draft) task() {
	d.dim = d.between(1, 5)
	switch kind := d.pick("lms", "lms", "lms", "lms", "lms", "lms", "least-squares", "least-squares", "logistic", "logistic", "series"); kind {
	case "lms":
		d.line("task: {kind: lms, dim: %d, regressor_variance: %s, noise_variance: %s, target: %s%s}", d.dim,
			d.pick("[0.5, 2]", "[0.5, 2]", "1", "[0.1, 3]"), d.pick("[0.1, 0.4]", "[0.1, 0.4]", "0.001", "[0.01, 2]"),
			d.pick("common", "smooth", "{kind: smooth, tau: 0}", "{kind: smooth, tau: 30}"),
			d.pick("", "", "", "", "", "", ", regressor_correlation: 0.7", ", l1: 0.05"))
	case "series":
		d.dim = 1
		var names []string
		for k := range d.Agents {
			names = append(names, strconv.Itoa(k))
		}
		readings := func(int) []float64 { return d.normals(d.Agents, 2) }
		file := d.table("series.csv", strings.Join(names, ","), 5, readings)
		d.line("task: {kind: series, data: {file: %s}, noise_variance: 0.1, hold: %d, repeat: true}", file, d.between(1, 10))
	default:
		d.line("task: {kind: %s, data: {file: %s, split: %s, held_out: 0.2}, batch: %s, ridge: %.2g, scaling: %s, intercept: %t%s}",
			kind, d.examples(kind == "logistic"), d.pick("even", "dirichlet"), d.pick("all", "1", "4"),
			d.logUniform(0.01, 1), d.pick("none", "none", "standard", "max"), d.chance(0.3), d.pick("", "", "", "", "", ", l1: 0.02"))
	}
}

func (d *draft) normals(n int, mean float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = mean + d.NormFloat64()
	}
	return values
}

// examples makes a data set whose features differ in scale, so that its errors fall at several rates.
func (d *draft) examples(classes bool) string {
	truth := d.normals(d.dim, 0)
	var scales []float64
	header := ""
	for j := range d.dim {
		scales = append(scales, d.logUniform(0.3, 1.5))
		header += fmt.Sprintf("x%d,", j)
	}
	return d.table("examples.csv", header+"y", 10*d.Agents, func(int) []float64 {
		row, y := d.normals(d.dim, 0), 0.5*d.NormFloat64()
		for j := range row {
			row[j] *= scales[j]
			y += truth[j] * row[j]
		}
		switch {
		case !classes:
			return append(row, y)
		case y > 0:
			return append(row, 1)
		}
		return append(row, -1)
	})
}

func (d *draft) subspace() {
	d.consensus = d.directed || d.chance(0.65)
	if d.consensus {
		return
	}
	switch kind := d.pick("laplacian", "laplacian", "clusters", "overlapping", "polynomial", "file"); {
	case kind == "clusters":
		d.line("subspace: {kind: clusters, clusters: [[0, 1], [2, 3]]}")
	case kind == "overlapping":
		d.line("subspace: {kind: overlapping, shared: [{entries: [0]}]}")
	case kind == "polynomial" && d.placed:
		d.line("subspace: {kind: polynomial, degree: 1}")
	case kind == "file":
		for range d.Agents {
			d.Files["basis.csv"] += fmt.Sprintf("%.3f\n", d.logUniform(0.3, 3))
		}
		d.line("subspace: {file: basis.csv}")
	default:
		d.line("subspace: {kind: laplacian, rank: 2}")
	}
}

func (d *draft) strategy() {
	kinds := []string{"atc", "atc", "atc", "atc", "atc", "cta", "dgd", "exact-diffusion", "gradient-tracking"}
	rules := []string{"optimal", "least-error", "identity", "projection"}
	switch {
	case d.directed:
		kinds, rules = []string{"atc", "push-sum"}, []string{"out-degree", "uniform"}
	case d.consensus:
		kinds = append(kinds, "push-sum", "trimmed-mean", "median")
		rules = append(rules, "metropolis", "laplacian", "uniform", "hastings", "relative-variance", "adaptive", "smooth")
	}
	kind := d.pick(kinds...)
	keys := fmt.Sprintf("step_size: %.2g", d.logUniform(0.002, 0.15))
	if d.chance(0.05) {
		keys = fmt.Sprintf("step_size: %.2g", d.logUniform(1e-5, 1e-3))
	} else if d.chance(0.08) {
		keys = fmt.Sprintf("step_size: {default: %.2g, 0: %.2g}", d.logUniform(0.005, 0.1), d.logUniform(0.005, 0.1))
	}
	if d.chance(0.1) {
		keys += ", start: optimum"
	}
	if d.chance(0.1) {
		keys += fmt.Sprintf(", schedule: %s, decay_rounds: %.0f", d.pick("inverse", "inverse-sqrt", "halving"), d.logUniform(30, 3000))
	}
	if d.chance(0.1) {
		keys += ", local_steps: 3"
	}
	d.line("strategy: {kind: %s, %s}", kind, keys)
	if d.directed || d.chance(0.45) {
		d.line("weights: %s", d.pick(rules...))
	}
	if d.chance(0.1) {
		d.line("compression: %s", d.pick("quantise", "{kind: quantise, bits: 1}", "{kind: top-k, share: 0.4}"))
	}
}
