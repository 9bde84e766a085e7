package cost

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
)

// example is one row of a data set. It need list only the features that are not zero.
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
		e.indices = append(e.indices, int32(index))
		e.values = append(e.values, value)
	}
}

// reset empties the example, and keeps its memory.
func (e *example) reset(label float64) {
	e.label = label
	e.indices = e.indices[:0]
	e.values = e.values[:0]
}

// dense says that the example is shorter with its zeros than with its indices.
// Those must rise, since the order of a sum decides how it rounds.
func (e *example) dense(dim int) bool { return 2*len(e.values) > dim && slices.IsSorted(e.indices) }

func (e *example) packedSize(dim int) int {
	if e.dense(dim) {
		return 2 + dim
	}
	return 2 + 2*len(e.values)
}

// pack appends the label, the count, the values and their indices; or the label, −dim and all values.
func (e *example) pack(packed []float64, dim int) []float64 {
	if e.dense(dim) {
		packed = append(packed, e.label, -float64(dim))
		packed = append(packed, make([]float64, dim)...)
		e.addTo(packed[len(packed)-dim:], 1)
		return packed
	}
	packed = append(packed, e.label, float64(len(e.values)))
	packed = append(packed, e.values...)
	for _, d := range e.indices {
		packed = append(packed, float64(d))
	}
	return packed
}

// examples are those of a shard, whose memory they share.
type examples struct {
	packed  []float64
	indices []int32
	places  []examplePlace
}

type examplePlace struct{ packed, indices int32 }

func (x *examples) len() int { return len(x.places) }

func (x *examples) at(i int) example {
	place := x.places[i]
	row := x.packed[place.packed:]
	n := int(math.Abs(row[1]))
	return example{label: row[0], values: row[2 : 2+n], indices: x.indices[place.indices:][:n]}
}

// spread writes all features of an example to out, zeros too, and returns its label.
func (x *examples) spread(i int, out []float64) (label float64) {
	row := x.packed[x.places[i].packed:]
	if dense := row[1] < 0; dense {
		copy(out, row[2:])
		return row[0]
	}
	clear(out)
	e := x.at(i)
	e.addTo(out, 1)
	return e.label
}

// nonzeros counts the features that are not zero.
func (x *examples) nonzeros() (n int) {
	for i := range x.len() {
		for _, value := range x.at(i).values {
			if value != 0 {
				n++
			}
		}
	}
	return n
}

func unpack(shard learn.Shard) (examples, error) {
	// No row is longer than the dense form, so this is exact for a table without zeros.
	x := examples{packed: shard.Values, places: make([]examplePlace, 0, len(shard.Values)/(2+max(shard.Dim, 0)))}
	everyIndex := -1 // where 0 to dim − 1 are among the indices
	for at := 0; at < len(x.packed) || at == 0; {
		row := x.packed[at:]
		if len(row) < 2 || at > math.MaxInt32 {
			return x, errShard
		}
		if row[1] < 0 && row[1] == -float64(shard.Dim) && 2+shard.Dim <= len(row) {
			if everyIndex < 0 {
				everyIndex = len(x.indices)
				for d := range shard.Dim {
					x.indices = append(x.indices, int32(d))
				}
			}
			x.places = append(x.places, examplePlace{int32(at), int32(everyIndex)})
			at += 2 + shard.Dim
			continue
		}
		if !(0 <= row[1] && 2+2*row[1] <= float64(len(row))) {
			return x, errShard
		}
		n := int(row[1])
		x.places = append(x.places, examplePlace{int32(at), int32(len(x.indices))})
		for _, d := range row[2+n : 2+2*n] {
			if !(0 <= d && d < float64(shard.Dim)) {
				return x, errShard
			}
			x.indices = append(x.indices, int32(d))
		}
		at += 2 + 2*n
	}
	return x, nil
}
