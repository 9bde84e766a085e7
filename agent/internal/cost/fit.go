package cost

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// MaxBatch bounds a mini-batch.
const MaxBatch = 1_000_000

// Fit holds the keys of the tasks that fit a model to a data set. Agent
// k's risk is the mean loss over its rows, plus ridge·‖w‖²/2 and l1·‖w‖₁.
type Fit struct {
	Data      Data    `json:"data" doc:"the data set, and how it is shared out" required:"true"`
	Batch     Batch   `json:"batch" doc:"all, or how many rows each gradient draws, with replacement; an agent with no more than that uses all"`
	Ridge     float64 `json:"ridge" min:"0" doc:"adds ridge·‖w‖²/2 to each agent's risk, sparing the intercept"`
	L1        float64 `json:"l1,omitempty" min:"0" doc:"adds l1·‖w‖₁ to each agent's risk, sparing the intercept"`
	Scaling   string  `json:"scaling" enum:"none,standard,max" doc:"give each feature mean 0 and variance 1, or divide it by its largest magnitude, which keeps zeros"`
	Intercept bool    `json:"intercept" doc:"add a last feature that is always 1; in softmax and mlp, a bias for each unit"`

	heldOut *commonRows
}

func newFit() Fit { return Fit{Scaling: "none", Data: Data{Categories: allLevels}} }

// Batch is written as a number of rows, or as all, which is 0.
type Batch int

// MarshalJSON writes the form that UnmarshalJSON reads.
func (b Batch) MarshalJSON() ([]byte, error) {
	if b == 0 {
		return json.Marshal("all")
	}
	return json.Marshal(int(b))
}

// UnmarshalJSON reads all, or a number.
func (b *Batch) UnmarshalJSON(data []byte) error {
	rows := 0
	if string(data) != `"all"` && (json.Unmarshal(data, &rows) != nil || rows < 1 || rows > MaxBatch) {
		return fmt.Errorf("want all, or a number of rows from 1 to %d", MaxBatch)
	}
	*b = Batch(rows)
	return nil
}

// split shares the data set out for a linear model. For a classifier, signs turns the classes into ±1.
func (f *Fit) split(setting learn.Setting, l loss, signs func(*dataset) ([]float64, error)) (*learn.Problem, error) {
	problem, err := f.shareOut(setting, f.Intercept, signs)
	if err != nil {
		return nil, err
	}
	risks := make([]*risk, len(problem.Shards))
	for k, shard := range problem.Shards {
		if risks[k], err = f.risk(shard, l); err != nil {
			return nil, err
		}
	}
	problem.Columns = []string{"rows", "mean_label"}
	problem.Describe = func(k int) []float64 { return describe(&risks[k].examples) }
	problem.Evaluate = func(k int, w []float64) map[string]float64 { return risks[k].evaluate(w) }
	problem.Objective = func(k int, w []float64) map[string]float64 {
		figures := score("training", &risks[k].examples, l, l.classifies, w)
		figures["training_loss"] = risks[k].weight*figures["training_loss"] + f.penalty(w)
		return figures
	}
	return problem, nil
}

func (f *Fit) checkSize(d *dataset, agents int) error {
	if f.Scaling == standardScaling && len(d.lines)*d.dim > MaxValues {
		return section.Within("scaling", errors.New("standard would fill in the zeros of this sparse data set, past the limit on its size; use max"))
	}
	return section.Within("data", checkTotal(agents, d.dim))
}

func (d *dataset) noteOmissions(shares []share, agents []string) {
	if d.skipped > 0 {
		d.notef("left out %s", format.Count(d.skipped, "incomplete row"))
	}
	if partial := where(shares, func(s share) bool { return s.features != nil }); len(partial) > 0 {
		k := partial[0]
		d.notef("features that are empty throughout leave %s with fewer parameters; %s has only %s",
			format.Count(len(partial), "agent"), format.Quote(agents[k]), format.List(pick(d.features, shares[k].features)))
	}
}

// preparer turns rows as they were read into what agents learn from.
type preparer struct {
	scaler
	data      *dataset
	intercept bool
	labels    []float64 // by class

	read, prepared example // scratch
}

func (p *preparer) prepare(row int32) (e *example, dim int) {
	e = &p.prepared
	dim = p.apply(e, p.data.row(row, &p.read))
	if p.intercept {
		e.add(dim, 1)
		dim++
	}
	if p.labels != nil {
		e.label = p.labels[int(e.label)]
	}
	return e, dim
}

// pack measures the rows first, since growing a large shard would double it.
func (p *preparer) pack(rows []int32) (shard learn.Shard) {
	size := 0
	for _, row := range rows {
		e, dim := p.prepare(row)
		size += e.packedSize(dim)
		shard.Dim = dim
	}
	shard.Values = make([]float64, 0, size+2) // a classifier appends its shape
	for _, row := range rows {
		e, dim := p.prepare(row)
		shard.Values = e.pack(shard.Values, dim)
	}
	return shard
}

// describe returns the number of rows, and their mean label.
func describe(rows *examples) []float64 {
	sum := 0.0
	for i := range rows.len() {
		sum += rows.at(i).label
	}
	return []float64{float64(rows.len()), sum / float64(rows.len())}
}

// score returns an estimate's mean loss on some rows and, for a classifier, its accuracy.
func score(name string, rows *examples, l loss, classify bool, w []float64) map[string]float64 {
	figures := map[string]float64{}
	if rows.len() == 0 {
		return figures
	}
	var total, right float64
	for i := range rows.len() {
		e := rows.at(i)
		prediction, label := e.dot(w), e.label
		total += l.value(prediction, label)
		if (prediction > 0) == (label > 0) {
			right++
		}
	}
	figures[name+"_loss"] = total / float64(rows.len())
	if classify {
		figures[name+"_accuracy"] = right / float64(rows.len())
	}
	return figures
}

// penalty returns the ridge and l1 terms.
func (f *Fit) penalty(w []float64) float64 {
	if f.Intercept {
		w = w[:len(w)-1]
	}
	return f.Ridge*(&example{values: w}).squaredNorm()/2 + learn.Penalty{L1: f.L1, Entries: len(w)}.Value(w)
}
