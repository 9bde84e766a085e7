package estimate

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/psimesh/psimesh/observer/internal/moments"
	"github.com/psimesh/psimesh/observer/internal/recorded"
	"github.com/psimesh/psimesh/observer/internal/stored"
)

// MarshalBinary returns a checkpoint. A tomograph of the same taps that is
// restored from it goes on to the same bits.
func (t *Tomograph) MarshalBinary() ([]byte, error) {
	s := &stored.State{
		Version: storedVersion, Start: int64(t.start), Last: int64(t.last), Offered: int64(t.offered),
		Restarted: t.restarted, Runs: int64(t.runs), Present: t.present,
		Intakes: convert(t.accumulators(), storeAccumulator), BlockFrom: int64(t.blockFrom), Used: int64(t.used),
		Watch: storeDetector(t.detector), TapChanges: convert(t.tapChanges, storeChange),
		History: convert(t.history, storeSnapshot), NextSnapshot: int64(t.nextSnapshot),
	}
	if t.rows != nil {
		s.Rows = storeRows(t.rows)
	}
	if h := t.stallFiller; h != nil {
		s.Held = &stored.Held{Values: convert(h.values, storeVector), Rounds: convert(h.rounds, toInt64), Stalled: h.stalled}
	}
	if l := t.volatility; l != nil {
		s.Loudness = &stored.Loudness{
			Last: convert(l.last, storeVector), Open: l.open, Values: int64(l.values),
			Totals: l.totals, Products: l.products, Stretches: int64(l.segments),
		}
	}
	return proto.Marshal(s)
}

// UnmarshalBinary restores a checkpoint into a tomograph from NewTomograph. If it fails, it changes nothing.
func (t *Tomograph) UnmarshalBinary(data []byte) error {
	var s stored.State
	if err := proto.Unmarshal(data, &s); err != nil {
		return fmt.Errorf("reading the observer's checkpoint: %w", err)
	}
	if s.GetVersion() != storedVersion {
		return fmt.Errorf("the observer's checkpoint has format %d, and this release reads format %d", s.GetVersion(), storedVersion)
	}
	restored, err := NewTomograph(t.taps)
	if err != nil {
		return err
	}
	l := loader{taps: t.taps.Dims, trials: t.taps.Trials}
	l.tomograph(restored, &s)
	if l.misfit {
		return fmt.Errorf("the observer's checkpoint is of other taps than these %d", len(t.heard))
	}
	*t = *restored
	return nil
}

// loader fills a new tomograph, and notes whether anything has the wrong size.
type loader struct {
	taps   []int // their sizes
	trials int
	misfit bool
}

func (l *loader) require(fits bool) { l.misfit = l.misfit || !fits }

// fill copies a list that must be as long as its place.
func fill[T any](l *loader, to, from []T) {
	l.require(len(to) == len(from))
	copy(to, from)
}

func (l *loader) tomograph(t *Tomograph, s *stored.State) {
	t.start, t.last = int(s.GetStart()), int(s.GetLast())
	t.offered = int(s.GetOffered())
	t.restarted = s.GetRestarted()
	t.runs = int(s.GetRuns())
	t.blockFrom = int(s.GetBlockFrom())
	t.used = int(s.GetUsed())
	t.nextSnapshot = int(s.GetNextSnapshot())
	t.tapChanges = convert(s.GetTapChanges(), loadChange)
	t.history = convert(s.GetHistory(), loadSnapshot)
	fill(l, t.present, s.GetPresent())
	l.detector(t, s.GetWatch())
	l.require(len(s.GetIntakes()) == len(t.accumulators()))
	for i, in := range t.accumulators() {
		if !l.misfit {
			l.accumulator(in, s.GetIntakes()[i])
		}
	}
	if t.rows != nil {
		l.rows(t.rows, s.GetRows())
	}
	if h := t.stallFiller; h != nil {
		l.vectors(h.values, s.GetHeld().GetValues())
		fill(l, h.stalled, s.GetHeld().GetStalled())
		fill(l, h.rounds, convert(s.GetHeld().GetRounds(), toInt))
	}
	if to, from := t.volatility, s.GetLoudness(); to != nil {
		l.vectors(to.last, from.GetLast())
		fill(l, to.open, from.GetOpen())
		fill(l, to.totals, from.GetTotals())
		fill(l, to.products, from.GetProducts())
		to.values = int(from.GetValues())
		to.segments = int(from.GetStretches())
	}
}

func storeVector(values []float64) *stored.Vector { return &stored.Vector{Values: values} }

// vectors loads some values of each tap.
func (l *loader) vectors(to [][]float64, from []*stored.Vector) {
	fill(l, to, convert(from, (*stored.Vector).GetValues))
	for tap, values := range to {
		l.require(len(values) <= l.taps[tap]*l.trials)
	}
}

func storeAccumulator(in *accumulator) *stored.Intake {
	s := in.stream
	return &stored.Intake{
		Origins: in.origins,
		Stream: &stored.Stream{
			Held: int64(s.Held), Clock: int64(s.Clock), Windows: int64(s.Windows),
			Buffer: s.Buffer, Products: s.Products, Edges: s.Edges, Linear: s.Linear, Time: s.Time[:],
		},
		Block: storeSums(in.block),
		Pools: convert(in.pools, func(p pool) *stored.Pool { return &stored.Pool{Present: p.Present, Sums: storeSums(p.Sums)} }),
	}
}

func (l *loader) accumulator(in *accumulator, s *stored.Intake) {
	fill(l, in.origins, s.GetOrigins())
	to, from := in.stream, s.GetStream()
	to.Held = int(from.GetHeld())
	to.Clock = int(from.GetClock())
	to.Windows = int(from.GetWindows())
	l.require(0 <= to.Held && to.Held < to.Slots)
	fill(l, to.Buffer, from.GetBuffer())
	fill(l, to.Products, from.GetProducts())
	fill(l, to.Edges, from.GetEdges())
	fill(l, to.Linear, from.GetLinear())
	fill(l, to.Time[:], from.GetTime())
	l.sums(in.block, s.GetBlock())
	l.require(len(s.GetPools()) <= maxPools)
	for _, p := range s.GetPools() {
		if l.misfit {
			return
		}
		loaded := pool{make([]bool, len(l.taps)), moments.NewSums(in.Shape)}
		fill(l, loaded.Present, p.GetPresent())
		l.sums(loaded.Sums, p.GetSums())
		in.pools = append(in.pools, loaded)
	}
}

func storeSums(s *moments.Sums) *stored.Sums {
	return &stored.Sums{
		Windows: int64(s.Windows), Centred: int64(s.Centred), Spent: int64(s.Spent),
		Square: s.Square, Linear: s.Linear, Time: s.Time[:],
	}
}

func (l *loader) sums(to *moments.Sums, from *stored.Sums) {
	to.Windows = int(from.GetWindows())
	to.Centred = int(from.GetCentred())
	to.Spent = int(from.GetSpent())
	fill(l, to.Square, from.GetSquare())
	fill(l, to.Linear, from.GetLinear())
	fill(l, to.Time[:], from.GetTime())
}

func storeDetector(w detector) *stored.Watch {
	return &stored.Watch{
		Blocks: int64(w.Blocks), ScatterLogs: w.Scatter.Logs, ScatterCount: w.Scatter.Count, Since: convert(w.Since, toInt64),
		Spans: convert(w.Spans, func(s span) *stored.Watch_Span {
			return &stored.Watch_Span{
				From: int64(s.From), Level: int64(s.Level),
				Precisions: convert(s.Pairs, func(e evidence) float64 { return e.Precision }),
				Weighted:   convert(s.Pairs, func(e evidence) float64 { return e.Weighted }),
			}
		}),
		Past: convert(w.Past, func(past []segment) *stored.Watch_Past {
			return &stored.Watch_Past{Stretches: convert(past, func(s segment) *stored.Watch_Stretch {
				return &stored.Watch_Stretch{From: int64(s.From), Precision: s.Evidence.Precision, Weighted: s.Evidence.Weighted}
			})}
		}),
	}
}

func (l *loader) detector(t *Tomograph, s *stored.Watch) {
	w := &t.detector
	w.Blocks = int(s.GetBlocks())
	w.Scatter = scatter{s.GetScatterLogs(), s.GetScatterCount()}
	w.Since = convert(s.GetSince(), toInt)
	w.Past = convert(s.GetPast(), func(past *stored.Watch_Past) []segment {
		return convert(past.GetStretches(), func(s *stored.Watch_Stretch) segment {
			return segment{int(s.GetFrom()), evidence{s.GetPrecision(), s.GetWeighted()}}
		})
	})
	pairs := len(l.taps) * (len(l.taps) - 1)
	if !t.taps.Directed {
		pairs /= 2
	}
	l.require(w.Blocks == 0 || len(w.Since) == pairs && len(w.Past) == pairs)
	for _, from := range s.GetSpans() {
		l.require(len(from.GetPrecisions()) == pairs && len(from.GetWeighted()) == pairs)
		if l.misfit {
			return
		}
		to := span{From: int(from.GetFrom()), Level: int(from.GetLevel())}
		for pair, precision := range from.GetPrecisions() {
			to.Pairs = append(to.Pairs, evidence{precision, from.GetWeighted()[pair]})
		}
		w.Spans = append(w.Spans, to)
	}
}

func storeRows(r *rowBatch) *stored.Rows {
	e := r.evidence
	return &stored.Rows{
		Values: r.values, Starts: convert(r.starts, toInt64), Loadings: e.Loadings,
		Seasons: int64(e.Seasons), Shifts: int64(e.Shifts), Shared: e.Shared, Stimulus: e.Stimulus,
		Rows: int64(e.Rows), Horizon: int64(e.Horizon), Crowded: e.Crowded,
		Lags: convert(e.Lags, func(sums []recorded.Sum) *stored.Rows_Lag {
			return &stored.Rows_Lag{Sums: convert(sums, func(s recorded.Sum) *stored.Rows_Sum {
				return &stored.Rows_Sum{Precision: s.Precision, Weight: s.Weight, Shared: s.Shared, Slack: s.Slack}
			})}
		}),
		Pairs: convert(e.Pairs, func(p recorded.Pair) *stored.Rows_Pair {
			return &stored.Rows_Pair{Rows: int64(p.Rows), Freedom: int64(p.Freedom), Within: p.Within, Lagged: p.Lagged}
		}),
	}
}

func (l *loader) rows(r *rowBatch, s *stored.Rows) {
	r.values = append(r.values, s.GetValues()...)
	r.starts = convert(s.GetStarts(), toInt)
	l.require(len(r.values)%(r.taps*r.lanes) == 0 && slices.IsSorted(slices.Concat([]int{0}, r.starts, []int{r.rounds()})))
	e := r.evidence
	e.Loadings = s.GetLoadings()
	l.require(e.Loadings == nil || len(e.Loadings) == r.taps)
	e.Removed = recorded.Removed{Seasons: int(s.GetSeasons()), Shifts: int(s.GetShifts()), Shared: s.GetShared()}
	e.Rows = int(s.GetRows())
	e.Horizon = int(s.GetHorizon())
	e.Crowded = s.GetCrowded()
	e.Stimulus = s.GetStimulus()
	fill(l, e.Pairs, convert(s.GetPairs(), func(p *stored.Rows_Pair) recorded.Pair {
		return recorded.Pair{Rows: int(p.GetRows()), Freedom: int(p.GetFreedom()), Within: p.GetWithin(), Lagged: p.GetLagged()}
	}))
	for _, lag := range s.GetLags() {
		l.require(lag.GetSums() == nil || len(lag.GetSums()) == len(e.Pairs))
		e.Lags = append(e.Lags, convert(lag.GetSums(), func(s *stored.Rows_Sum) recorded.Sum {
			return recorded.Sum{Precision: s.GetPrecision(), Weight: s.GetWeight(), Shared: s.GetShared(), Slack: s.GetSlack()}
		}))
	}
}
