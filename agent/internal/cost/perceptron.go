package cost

import (
	"math"
	"slices"
	"sync"

	"github.com/psimesh/psimesh/internal/kernel"
)

// perceptron says where a network's parameters lie in an estimate: each layer's
// weights, with a row for each input, and then each layer's biases.
type perceptron struct {
	layers              []layer
	weights, parameters int // how many
}

type layer struct {
	inputs, outputs      int
	weightsAt            int
	biasesAt, biasesUpTo int
}

func (l layer) weights(w []float64) []float64 { return w[l.weightsAt:][:l.inputs*l.outputs] }

func (l layer) biases(w []float64) []float64 { return w[l.biasesAt:l.biasesUpTo] }

func newPerceptron(features int, hidden []int, classes int, biased bool) (p perceptron) {
	inputs := features
	for _, outputs := range append(slices.Clone(hidden), classes) {
		p.layers = append(p.layers, layer{inputs: inputs, outputs: outputs, weightsAt: p.weights})
		p.weights += inputs * outputs
		inputs = outputs
	}
	p.parameters = p.weights
	for i := 0; i < len(p.layers) && biased; i++ {
		l := &p.layers[i]
		l.biasesAt = p.parameters
		p.parameters += l.outputs
		l.biasesUpTo = p.parameters
	}
	return p
}

// passRows is the most rows that go through the network together.
const passRows = 64

var ones = slices.Repeat([]float64{1}, passRows)

// pass is the working memory of some rows on their way through a network, and back.
type pass struct {
	layers []layer
	w      []float64
	labels []int
	// values has the features and then each layer's outputs, a row for each example.
	values             [][]float64
	slopes, transposed []float64
}

// Agents share passes in turn, so that they stay in the cache.
var passes = sync.Pool{New: func() any { return &pass{} }}

func (p *perceptron) newPass(w []float64) *pass {
	pass := passes.Get().(*pass)
	pass.layers = p.layers
	pass.w = w
	pass.values = resized(pass.values, 1+len(p.layers))
	return pass
}

func (p *pass) release() {
	p.w = nil
	passes.Put(p)
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// forward leaves as the last values the logits of so many rows, each the example that pick names.
func (p *pass) forward(x *examples, rows int, pick func(row int) int) {
	features := p.layers[0].inputs
	p.labels = resized(p.labels, rows)
	p.values[0] = resized(p.values[0], rows*features)
	for i := range rows {
		label := x.spread(pick(i), p.values[0][i*features:][:features])
		p.labels[i] = int(label)
	}
	for i, l := range p.layers {
		out, biases := resized(p.values[i+1], rows*l.outputs), l.biases(p.w)
		for at := 0; at < len(out) && len(biases) > 0; at += len(biases) {
			copy(out[at:], biases)
		}
		kernel.Multiply(out, kernel.ByRows(p.values[i], rows, l.inputs), l.weights(p.w), l.outputs, len(biases) > 0)
		if i < len(p.layers)-1 {
			rectify(out)
		}
		p.values[i+1] = out
	}
}

// backward sets gradient to that of the rows' summed loss times scale, or adds that. It spoils the values.
func (p *pass) backward(gradient []float64, scale float64, add bool) {
	rows, classes := len(p.labels), p.layers[len(p.layers)-1].outputs
	slopes := p.values[len(p.layers)]
	for i, label := range p.labels {
		row := slopes[i*classes:][:classes]
		factor := scale / exponentiate(row, row[largestAt(row)])
		for class := range row {
			row[class] *= factor
		}
		row[label] -= scale
	}
	for i, l := range slices.Backward(p.layers) {
		inputs := p.values[i]
		kernel.Multiply(l.weights(gradient), kernel.ByRows(inputs, rows, l.inputs).Transposed(), slopes, l.outputs, add)
		if biases := l.biases(gradient); len(biases) > 0 {
			kernel.Multiply(biases, kernel.ByRows(ones, 1, rows), slopes, l.outputs, add)
		}
		if i == 0 {
			return
		}
		p.transposed = resized(p.transposed, l.inputs*l.outputs)
		transpose(p.transposed, l.weights(p.w), l.inputs, l.outputs)
		p.slopes = resized(p.slopes, len(inputs))
		kernel.Multiply(p.slopes, kernel.ByRows(slopes, rows, l.outputs), p.transposed, l.inputs, false)
		gate(inputs, p.slopes)
		slopes = inputs
	}
}

// score returns the rows' summed loss, and how many have their own class first. It spoils the values.
func (p *pass) score() (loss, right float64) {
	// A logarithm costs more than the rest of a small row, so one is taken of many rows' product.
	const farFromOverflow = 1e200
	product := 1.0
	classes := p.layers[len(p.layers)-1].outputs
	for i, label := range p.labels {
		row := p.values[len(p.layers)][i*classes:][:classes]
		best := largestAt(row)
		if best == label {
			right++
		}
		loss += row[best] - row[label]
		product *= exponentiate(row, row[best])
		if product > farFromOverflow {
			loss += math.Log(product)
			product = 1
		}
	}
	return loss + math.Log(product), right
}

func largestAt(values []float64) (at int) {
	for i, v := range values {
		if v > values[at] {
			at = i
		}
	}
	return at
}

// exponentiate turns each logit into exp(logit − largest), and returns their sum.
func exponentiate(logits []float64, largest float64) (sum float64) {
	for i, logit := range logits {
		logits[i] = decay(largest - logit)
		sum += logits[i]
	}
	return sum
}

// rectify is max(0, v), on bits since a branch would be mispredicted half the time.
func rectify(values []float64) {
	for i, v := range values {
		bits := int64(math.Float64bits(v))
		values[i] = math.Float64frombits(uint64(bits &^ (bits >> 63)))
	}
}

// gate puts each slope in place of a rectified value that is above 0.
func gate(rectified, slopes []float64) {
	for i, slope := range slopes[:len(rectified)] {
		open := uint64(-int64(math.Float64bits(rectified[i])) >> 63)
		rectified[i] = math.Float64frombits(math.Float64bits(slope) & open)
	}
}

func transpose(to, from []float64, rows, columns int) {
	for i := range rows {
		for j, v := range from[i*columns:][:columns] {
			to[j*rows+i] = v
		}
	}
}
