package cost

import (
	"cmp"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto/section"
)

const byRows = "rows"

// The curves of a fit. One that does not classify has only the first two.
var fitCurves = []string{"loss", "held_out_loss", "held_out_accuracy"}

// shareOut reads the data set, and returns shards of the size of their rows.
// For a classifier, labels gives each class its number.
func (f *Fit) shareOut(setting learn.Setting, intercept bool, labels func(*dataset) ([]float64, error)) (*learn.Problem, error) {
	d := &dataset{Data: &f.Data, classify: labels != nil}
	var err error
	if f.Data.Generate != nil {
		err = section.Within("generate", d.generate(setting))
	} else {
		err = d.read(setting.Files)
	}
	if err != nil {
		return nil, section.Within("data", err)
	}
	if err := f.checkSize(d, len(setting.Names)); err != nil {
		return nil, err
	}
	shares, err := d.split(setting)
	if err != nil {
		return nil, section.Within("data", err)
	}
	p := &preparer{data: d, scaler: newScaler(f.Scaling, d, shares), intercept: intercept}
	if labels != nil {
		if p.labels, err = labels(d); err != nil {
			return nil, err
		}
	}
	problem := &learn.Problem{Shards: make([]learn.Shard, len(shares)), Curves: fitCurves[:2]}
	if d.classify {
		problem.Curves = fitCurves
	}
	for k, s := range shares {
		problem.Shards[k] = p.pack(s.training)
		if problem.Shards[k].Dim == 0 {
			return nil, section.Errorf("data", "agent %s has no features; name some, or set intercept: true", format.Quote(setting.Names[k]))
		}
		if d.AgentColumn != "" {
			problem.Shards[k].HeldOut = p.pack(s.heldOut).Values
		}
	}
	f.heldOut = &commonRows{}
	if d.AgentColumn == "" && len(shares[0].heldOut) > 0 {
		f.heldOut.packed = p.pack(shares[0].heldOut).Values
		problem.Cargo = kernel.Bytes(f.heldOut.packed)
	}
	f.weigh(problem, shares)
	problem.CurveEvery = f.scoreEvery(shares)
	d.noteOmissions(shares, setting.Names)
	problem.Notes = d.notes
	return problem, nil
}

// weigh makes each agent count by its rows or, if that was not asked for and would matter, says how it would.
func (f *Fit) weigh(problem *learn.Problem, shares []share) {
	const uneven = 1.2
	rows := 0
	for _, s := range shares {
		rows += len(s.training)
	}
	weights := make([]float64, len(shares))
	for k, s := range shares {
		weights[k] = float64(len(s.training)*len(shares)) / float64(rows)
		if f.Data.Weigh == byRows {
			problem.Shards[k].Weight = weights[k]
		}
	}
	if f.Data.Weigh == "" && slices.Max(weights) > uneven*slices.Min(weights) {
		problem.PooledShares = weights
	}
}

// scoreEvery has agents read twice the rows between two scores that a score reads.
func (f *Fit) scoreEvery(shares []share) int {
	var scored, trained int
	for _, s := range shares {
		scored += len(s.training) + len(s.heldOut)
		trained += min(len(s.training), cmp.Or(int(f.Batch), len(s.training)))
	}
	return max(2*scored/trained, 4)
}

// commonRows are the held-out rows that all agents are scored on. A host holds them once.
type commonRows struct {
	packed []float64
	rows   examples // once an agent has asked for them
}

// Load implements section.Carrier. The cargo is known only once the task is split.
func (*Fit) Load(section.Files) ([]byte, error) { return nil, nil }

// Unload implements section.Carrier.
func (f *Fit) Unload(cargo []byte) {
	f.heldOut = &commonRows{packed: make([]float64, len(cargo)/8)}
	copy(kernel.Bytes(f.heldOut.packed), cargo)
}

// heldOutRows returns those of an agent, which may be none.
func (f *Fit) heldOutRows(shard learn.Shard, features int) (rows examples, err error) {
	common := f.heldOut
	switch {
	case len(shard.HeldOut) > 0:
		return unpack(learn.Shard{Dim: features, Values: shard.HeldOut})
	case common == nil || len(common.packed) == 0:
		return examples{}, nil
	case common.rows.len() == 0:
		common.rows, err = unpack(learn.Shard{Dim: features, Values: common.packed})
	}
	return common.rows, err
}

// scoreTrials fills out, whose rows are the first of fitCurves, one trial at a time.
func scoreTrials(w, out learn.Mat, figures func(w []float64) map[string]float64) {
	at := make([]float64, w.Dim)
	for lane := range w.Lanes {
		for d := range at {
			at[d] = w.V[d*w.Lanes+lane]
		}
		values := figures(at)
		values["loss"] = values["local_loss"]
		for i, name := range fitCurves[:out.Dim] {
			if value, ok := values[name]; ok {
				out.Row(i)[lane] = value
			}
		}
	}
}
