package estimate

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/psimesh/psimesh/observer/internal/stored"
)

// storedVersion is the format of results and checkpoints.
const storedVersion = 2

// EncodeResult returns a result as it is sent and stored.
func EncodeResult(r *Result) []byte {
	data, err := proto.Marshal(&stored.Result{
		Version:  storedVersion,
		Names:    convert(r.Names, func(name string) []byte { return []byte(name) }),
		Dims:     convert(r.Dims, toInt64),
		Directed: r.Directed,
		Samples:  int64(r.Samples),
		Rounds:   int64(r.Rounds),
		Skipped:  int64(r.Skipped),
		Chosen:   storeEstimate(r.Estimate),
		Granger:  storeEstimate(r.Granger),
		History:  convert(r.History, storeSnapshot),
		Changes:  convert(r.Changes, storeChange),
		Window:   int64(r.Window),
	})
	if err != nil {
		panic(err) // only invalid UTF-8 fails, and users' text is stored as bytes
	}
	return data
}

// DecodeResult reads what EncodeResult wrote.
func DecodeResult(data []byte) (*Result, error) {
	var s stored.Result
	if err := proto.Unmarshal(data, &s); err != nil {
		return nil, fmt.Errorf("reading the observer's result: %w", err)
	}
	if s.GetVersion() != storedVersion {
		return nil, fmt.Errorf("the observer's result has format %d, and this release reads format %d", s.GetVersion(), storedVersion)
	}
	r := &Result{
		Names:    convert(s.GetNames(), func(name []byte) string { return string(name) }),
		Dims:     convert(s.GetDims(), toInt),
		Directed: s.GetDirected(),
		Samples:  int(s.GetSamples()),
		Rounds:   int(s.GetRounds()),
		Skipped:  int(s.GetSkipped()),
		Estimate: loadEstimate(s.GetChosen()),
		Granger:  loadEstimate(s.GetGranger()),
		History:  convert(s.GetHistory(), loadSnapshot),
		Changes:  convert(s.GetChanges(), loadChange),
		Window:   int(s.GetWindow()),
	}
	if !r.consistent() {
		return nil, errors.New("the observer's result is damaged: its pairs are not those of its taps")
	}
	return r, nil
}

// consistent reports whether every index in r is in range.
func (r *Result) consistent() bool {
	taps := len(r.Names)
	pairs := taps * (taps - 1)
	isTap := func(i int) bool { return 0 <= i && i < taps }
	ok := len(r.Dims) == taps
	for _, e := range []Estimate{r.Estimate, r.Granger} {
		ok = ok && len(e.Pairs) == pairs
		for _, p := range e.Pairs {
			ok = ok && isTap(p.From) && isTap(p.To) && p.From != p.To && len(p.Block) == len(p.BlockErrors)
			ok = ok && (p.Block == nil || len(p.Block) == r.Dims[p.From]*r.Dims[p.To])
		}
	}
	for _, s := range r.History {
		for _, o := range []Outline{s.Chosen, s.Granger} {
			ok = ok && len(o.Weights) == pairs && len(o.Scores) == pairs && len(o.Linked) == pairs
		}
	}
	for _, c := range r.Changes {
		ok = ok && isTap(c.From) && isTap(c.To)
	}
	return ok
}

// convert applies f to each item. An empty list becomes nil.
func convert[From, To any](items []From, f func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = f(item)
	}
	return converted
}

func toInt(i int64) int   { return int(i) }
func toInt64(i int) int64 { return int64(i) }

func storeEstimate(e Estimate) *stored.Estimate {
	s := &stored.Estimate{
		Estimator:     e.Estimator,
		Verdict:       e.Verdict,
		Reason:        []byte(e.Reason),
		SamplesNeeded: int64(e.SamplesNeeded),
		Pairs:         convert(e.Pairs, storePair),
		Resolution:    e.Resolution,
	}
	if c := e.Classes; c != nil {
		s.Classes = &stored.Classes{Lower: c.Lower, Threshold: c.Threshold, Upper: c.Upper}
	}
	return s
}

func loadEstimate(s *stored.Estimate) Estimate {
	e := Estimate{
		Estimator:     s.GetEstimator(),
		Verdict:       s.GetVerdict(),
		Reason:        string(s.GetReason()),
		SamplesNeeded: int(s.GetSamplesNeeded()),
		Pairs:         convert(s.GetPairs(), loadPair),
		Resolution:    s.GetResolution(),
	}
	if c := s.GetClasses(); c != nil {
		e.Classes = &Classes{Lower: c.GetLower(), Threshold: c.GetThreshold(), Upper: c.GetUpper()}
	}
	return e
}

func storePair(p Pair) *stored.Pair {
	return &stored.Pair{
		From: int64(p.From), To: int64(p.To), Samples: int64(p.Samples),
		Weight: p.Weight, StdError: p.StdError, Block: p.Block, BlockErrors: p.BlockErrors,
		PValue: p.PValue, Z: p.Z, Score: p.Score, Linked: p.Linked,
		SameSample: p.SameSample, Lag: int64(p.Lag),
	}
}

func loadPair(s *stored.Pair) Pair {
	return Pair{
		From: int(s.GetFrom()), To: int(s.GetTo()), Samples: int(s.GetSamples()),
		Weight: s.GetWeight(), StdError: s.GetStdError(), Block: s.GetBlock(), BlockErrors: s.GetBlockErrors(),
		PValue: s.GetPValue(), Z: s.GetZ(), Score: s.GetScore(), Linked: s.GetLinked(),
		SameSample: s.GetSameSample(), Lag: int(s.GetLag()),
	}
}

func storeSnapshot(s Snapshot) *stored.Snapshot {
	outline := func(o Outline) *stored.Outline {
		return &stored.Outline{Weights: o.Weights, Scores: o.Scores, Linked: o.Linked}
	}
	return &stored.Snapshot{
		Samples: int64(s.Samples), Round: int64(s.Round), Estimator: s.Estimator, Verdict: s.Verdict,
		Chosen: outline(s.Chosen), Granger: outline(s.Granger),
	}
}

func loadSnapshot(s *stored.Snapshot) Snapshot {
	outline := func(o *stored.Outline) Outline {
		return Outline{Weights: o.GetWeights(), Scores: o.GetScores(), Linked: o.GetLinked()}
	}
	return Snapshot{
		Samples: int(s.GetSamples()), Round: int(s.GetRound()), Estimator: s.GetEstimator(), Verdict: s.GetVerdict(),
		Chosen: outline(s.GetChosen()), Granger: outline(s.GetGranger()),
	}
}

func storeChange(c Change) *stored.Change {
	return &stored.Change{Kind: c.Kind, From: int64(c.From), To: int64(c.To), Round: int64(c.Round), Before: c.Before, After: c.After}
}

func loadChange(s *stored.Change) Change {
	return Change{
		Kind: s.GetKind(), From: int(s.GetFrom()), To: int(s.GetTo()),
		Round: int(s.GetRound()), Before: s.GetBefore(), After: s.GetAfter(),
	}
}
