package cost

import "github.com/psimesh/psimesh/agent/learn"

// example is one row of a data set. It lists only the features that are not zero.
type example struct {
	label   float64
	indices []int32
	values  []float64
}

func (e *example) dot(w []float64) (sum float64) {
	values := e.values[:len(e.indices)]
	for i, d := range e.indices {
		sum += float64(values[i] * w[d])
	}
	return sum
}

// addTo adds a times the features to out.
func (e *example) addTo(out []float64, a float64) {
	values := e.values[:len(e.indices)]
	for i, d := range e.indices {
		out[d] += float64(a * values[i])
	}
}

func (e *example) squaredNorm() (sum float64) {
	for _, value := range e.values {
		sum += float64(value * value)
	}
	return sum
}

func (e *example) add(index int, value float64) {
	if value != 0 {
		e.indices, e.values = append(e.indices, int32(index)), append(e.values, value)
	}
}

// pack lays out each example as its label, its count, its values and their indices.
func pack(examples []example, dim int) learn.Shard {
	shard := learn.Shard{Dim: dim}
	for _, e := range examples {
		shard.Values = append(append(shard.Values, e.label, float64(len(e.values))), e.values...)
		for _, d := range e.indices {
			shard.Values = append(shard.Values, float64(d))
		}
	}
	return shard
}

func unpack(shard learn.Shard) ([]example, error) {
	var examples []example
	indices := make([]int32, 0, len(shard.Values)/2)
	for rest := shard.Values; len(rest) > 0 || examples == nil; {
		if len(rest) < 2 || !(0 <= rest[1] && 2+2*rest[1] <= float64(len(rest))) {
			return nil, errShard
		}
		n := int(rest[1])
		for _, d := range rest[2+n : 2+2*n] {
			if !(0 <= d && d < float64(shard.Dim)) {
				return nil, errShard
			}
			indices = append(indices, int32(d))
		}
		examples = append(examples, example{label: rest[0], values: rest[2 : 2+n], indices: indices[len(indices)-n:]})
		rest = rest[2+2*n:]
	}
	return examples, nil
}
