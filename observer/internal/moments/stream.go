// Package moments gathers the lagged second moments of many series, in memory
// that does not grow with their length, and solves regressions from them.
//
// A window is one round of every channel together with the Lags rounds before
// it. Its variable lag*Channels+channel is that channel's value lag rounds ago.
// All sums run in a fixed order, so they repeat to the bit.
package moments

import (
	"slices"

	"github.com/psimesh/psimesh/internal/kernel"
)

// Shape describes the series. Each round brings, for every channel, Groups ×
// Lanes values, and each of them is a sample. The lanes of a group share a mean.
type Shape struct {
	Channels, Lags int
	Groups, Lanes  int
	// Trend removes a straight line from each group, not just its mean.
	Trend bool
}

// Variables returns the size of a window.
func (s Shape) Variables() int { return (s.Lags + 1) * s.Channels }

// terms counts what is removed from each group: a constant, and perhaps time.
func (s Shape) terms() int {
	if s.Trend {
		return 2
	}
	return 1
}

const (
	// Rounds are batched until a channel has this many values for the kernel,
	batchValues = 400
	// unless the whole buffer would then pass this size.
	bufferValues = 1 << 20
)

// Stream multiplies rounds as they arrive. Windows overlap, so it needs only
// the products of the newest round with each lag; those between two lags differ
// from them by the first and last windows alone. The fields are exported for
// checkpoints.
type Stream struct {
	Shape
	Slots  int       // how many rounds the buffer holds
	Held   int       // and how many are in it
	Buffer []float64 // by channel, group, slot and lane
	Clock  int       // the time of the newest round

	// These cover the windows since the last Drain.
	Windows  int
	Products []float64 // the newest round against the whole window
	Edges    []float64 // the first window's past against itself, less the last's
	Linear   []float64 // by group, variable and term
	Time     [2]float64

	rows              [][]float64
	tile, unit, times []float64
}

// NewStream returns an empty stream.
func NewStream(shape Shape) *Stream {
	perRound := shape.Groups * shape.Channels * shape.Lanes
	batch := max(1, min((batchValues+shape.Lanes-1)/shape.Lanes, bufferValues/perRound))
	past := shape.Lags * shape.Channels
	return &Stream{
		Shape:    shape,
		Slots:    shape.Lags + batch,
		Buffer:   make([]float64, (shape.Lags+batch)*perRound),
		Products: make([]float64, shape.Channels*shape.Variables()),
		Edges:    make([]float64, past*past),
		Linear:   make([]float64, shape.Groups*shape.Variables()*shape.terms()),
	}
}

// Clone returns a copy that shares nothing with s.
func (s *Stream) Clone() *Stream {
	c := *s
	c.Buffer = slices.Clone(s.Buffer)
	c.Products = slices.Clone(s.Products)
	c.Edges = slices.Clone(s.Edges)
	c.Linear = slices.Clone(s.Linear)
	c.rows = nil
	c.tile = nil
	c.times = nil
	return &c
}

// Put sets some channels of the coming round, from the first on, to values less
// origins. Values run by channel, group and lane, and origins by channel and group.
// An origin near the values keeps a large mean from drowning a small variance.
func (s *Stream) Put(first int, values, origins []float64) {
	lanes, stride := s.Lanes, s.Slots*s.Lanes
	out := s.Buffer[first*s.Groups*stride+s.Held*lanes:]
	if lanes == 1 {
		for i, origin := range origins {
			out[i*stride] = values[i] - origin
		}
		return
	}
	for i, origin := range origins {
		kernel.AddScaled(out[i*stride:][:lanes], values[i*lanes:][:lanes], -origin, s.ones()[:lanes])
	}
}

// Omit leaves the channels from first up to end out of the coming round. Their moments then mean nothing.
func (s *Stream) Omit(first, end int) {
	for channel := first; channel < end; channel++ {
		for group := range s.Groups {
			clear(s.span(group, channel, s.Held, 1))
		}
	}
}

// Advance ends a round whose channels have all been put or omitted. Its time
// must follow that of the one before, unless Break came between.
func (s *Stream) Advance(time int) {
	s.Held++
	s.Clock = time
	if s.Held == s.Slots {
		s.flush()
	}
}

// Pending returns the number of windows that Drain would move.
func (s *Stream) Pending() int { return s.Windows + max(0, s.Held-s.Lags) }

// Break drains s, and keeps the next round from being paired with earlier ones.
func (s *Stream) Break(into *Sums) {
	s.Drain(into)
	s.Held = 0
}

// Drain moves the windows gathered so far into sums.
func (s *Stream) Drain(into *Sums) {
	s.flush()
	if s.Windows == 0 {
		return
	}
	s.addEdge(-1)
	c, n := s.Channels, s.Variables()
	// Each diagonal of blocks starts from Products and is walked downwards.
	for newest := range c {
		for other := newest; other < n; other++ {
			sum := s.Products[newest*n+other]
			for i, j := newest, other; j < n; i, j = i+c, j+c {
				into.Square[i*n+j] += sum
				if j+c < n {
					sum += s.Edges[i*(n-c)+j]
				}
			}
		}
	}
	kernel.AddScaled(into.Linear, into.Linear, 1, s.Linear)
	into.Windows += s.Windows
	into.Time[0] += s.Time[0]
	into.Time[1] += s.Time[1]
	s.Windows, s.Time = 0, [2]float64{}
	clear(s.Products)
	clear(s.Edges)
	clear(s.Linear)
}

// flush multiplies the buffered windows, and keeps the past of the next one.
func (s *Stream) flush() {
	windows := s.Held - s.Lags
	if windows <= 0 {
		return
	}
	if s.Windows == 0 {
		s.addEdge(1)
	}
	terms := s.termRows(windows)
	perGroup := len(s.Linear) / s.Groups
	for group := range s.Groups {
		rows := s.window(group, windows)
		s.addUpper(s.Products, 1, rows, s.Channels)
		kernel.AddProducts(s.Linear[group*perGroup:][:perGroup], rows, terms)
		for channel := range s.Channels {
			copy(s.span(group, channel, 0, s.Lags), s.span(group, channel, windows, s.Lags))
		}
	}
	s.Windows += windows
	s.Held = s.Lags
}

// addEdge adds the products among the oldest Lags rounds of the buffer.
func (s *Stream) addEdge(sign float64) {
	for group := range s.Groups {
		past := s.window(group, 1)[s.Channels:]
		s.addUpper(s.Edges, sign, past, len(past))
	}
}

// addUpper adds sign·⟨rows[i], rows[j]⟩ to out[i*len(rows)+j], for i below
// count and j from i on. A few entries left of the diagonal change too.
func (s *Stream) addUpper(out []float64, sign float64, rows [][]float64, count int) {
	const tileRows = 4
	for top := 0; top < count; top += tileRows {
		x, y := rows[top:min(top+tileRows, count)], rows[top:]
		s.tile = append(s.tile[:0], make([]float64, len(x)*len(y))...)
		kernel.AddProducts(s.tile, x, y)
		for i := range x {
			line := out[(top+i)*len(rows)+top:][:len(y)]
			kernel.AddScaled(line, line, sign, s.tile[i*len(y):][:len(y)])
		}
	}
}

// window returns each variable's values over the buffer's oldest windows.
func (s *Stream) window(group, windows int) [][]float64 {
	s.rows = s.rows[:0]
	for lag := range s.Lags + 1 {
		for channel := range s.Channels {
			s.rows = append(s.rows, s.span(group, channel, s.Lags-lag, windows))
		}
	}
	return s.rows
}

// termRows returns the constant and, with a trend, the times of the buffered
// windows, whose own sums it records.
func (s *Stream) termRows(windows int) [][]float64 {
	ones := s.ones()[:windows*s.Lanes]
	if !s.Trend {
		return [][]float64{ones}
	}
	s.times = s.times[:0]
	for time := s.Clock - windows + 1; time <= s.Clock; time++ {
		t := float64(time)
		s.Time[0] += t
		s.Time[1] += float64(t * t)
		for range s.Lanes {
			s.times = append(s.times, t)
		}
	}
	return [][]float64{ones, s.times}
}

func (s *Stream) ones() []float64 {
	if s.unit == nil {
		s.unit = slices.Repeat([]float64{1}, s.Slots*s.Lanes)
	}
	return s.unit
}

func (s *Stream) span(group, channel, slot, rounds int) []float64 {
	return s.Buffer[((channel*s.Groups+group)*s.Slots+slot)*s.Lanes:][:rounds*s.Lanes]
}
