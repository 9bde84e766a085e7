package cost

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/section"
)

// Softmax is multinomial logistic regression: a perceptron without hidden layers.
type Softmax struct{ Fit }

// MLP is a perceptron with ReLU layers, under the cross-entropy of a softmax.
type MLP struct {
	Fit
	Hidden []int `json:"hidden" min:"1" max:"100000" doc:"the width of each hidden layer"`
}

func newClassifierFit() Fit {
	f := newFit()
	f.Intercept = true
	return f
}

func newMLP() learn.Task {
	m := &MLP{Fit: newClassifierFit(), Hidden: []int{32}}
	m.Batch = 16
	return m
}

// Split implements learn.Task.
func (s *Softmax) Split(setting learn.Setting) (*learn.Problem, error) {
	return s.splitClasses(setting, nil)
}

// Cost implements learn.Task. Without a ridge there is no one optimum to seek.
func (s *Softmax) Cost(shard learn.Shard) (learn.Cost, error) {
	c, err := s.classifier(shard, nil)
	switch {
	case err != nil:
		return nil, err
	case s.Ridge > 0:
		return convexClassifier{c}, nil
	}
	return c, nil
}

// Validate implements section.Validator.
func (m *MLP) Validate() error {
	if len(m.Hidden) == 0 {
		return section.Errorf("hidden", "list at least one layer; the task softmax has none")
	}
	return nil
}

// Split implements learn.Task.
func (m *MLP) Split(setting learn.Setting) (*learn.Problem, error) {
	return m.splitClasses(setting, m.Hidden)
}

// Cost implements learn.Task.
func (m *MLP) Cost(shard learn.Shard) (learn.Cost, error) {
	c, err := m.classifier(shard, m.Hidden)
	if err != nil {
		return nil, err
	}
	return deepClassifier{c}, nil
}

// splitClasses makes shards whose values are the rows, and then the numbers of features and classes.
func (f *Fit) splitClasses(setting learn.Setting, hidden []int) (*learn.Problem, error) {
	classes := 0
	problem, err := f.shareOut(setting, false, func(d *dataset) ([]float64, error) {
		classes = len(d.classes.words)
		return d.rankClasses()
	})
	if err != nil {
		return nil, err
	}
	features := problem.Shards[0].Dim
	dim := newPerceptron(features, hidden, classes, f.Intercept).parameters
	if dim > MaxDim {
		return nil, section.Errorf("data", "with %d features and %d classes the model has %d parameters, and the limit is %d", features, classes, dim, MaxDim)
	}
	if err := checkTotal(len(setting.Names), dim); err != nil {
		return nil, err
	}
	costs := make([]*classifier, len(problem.Shards))
	for k := range problem.Shards {
		shard := &problem.Shards[k]
		if shard.Dim != features {
			return nil, section.Errorf("data", "agents %s and %s differ in their features, so they cannot share a model; list in features those that all have",
				format.Quote(setting.Names[0]), format.Quote(setting.Names[k]))
		}
		shard.Dim = dim
		shard.Values = append(shard.Values, float64(features), float64(classes))
		if costs[k], err = f.classifier(*shard, hidden); err != nil {
			return nil, err
		}
	}
	problem.Unproven = true
	problem.Columns = []string{"rows", "classes"}
	problem.Describe = func(k int) []float64 { return costs[k].describe() }
	problem.Evaluate = func(k int, w []float64) map[string]float64 { return costs[k].evaluate(w) }
	problem.Objective = func(k int, w []float64) map[string]float64 { return costs[k].objective(w) }
	return problem, nil
}

// rankClasses numbers the classes in rising order, as numbers if all are.
func (d *dataset) rankClasses() ([]float64, error) {
	const fewestRowsEach, fewClasses = 2, 20
	words := d.classes.words
	switch {
	case len(words) < 2:
		return nil, section.Errorf("data", "want at least two classes, but the labels have only %s", format.List(words))
	case len(words) > fewClasses && fewestRowsEach*len(words) > d.firstRows:
		return nil, section.Errorf("data", "the labels have %d values in %d rows, so they are no classes; to predict a number use least-squares", len(words), d.firstRows)
	}
	values := make([]float64, len(words))
	for i, word := range words {
		var err error
		if values[i], err = strconv.ParseFloat(word, 64); err != nil {
			clear(values)
			break
		}
	}
	order := num.UpTo(len(words))
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(values[a], values[b]), cmp.Compare(words[a], words[b])) })
	ranks := make([]float64, len(words))
	for rank, class := range order {
		ranks[class] = float64(rank)
	}
	return ranks, nil
}

func (f *Fit) classifier(shard learn.Shard, hidden []int) (*classifier, error) {
	end := len(shard.Values) - 2
	if end < 0 {
		return nil, errShard
	}
	features, classes := int(shard.Values[end]), int(shard.Values[end+1])
	c := &classifier{perceptron: newPerceptron(features, hidden, classes, f.Intercept), ridge: f.Ridge, l1: f.L1, weight: cmp.Or(shard.Weight, 1)}
	var trainingErr, heldOutErr error
	c.training, trainingErr = unpack(learn.Shard{Dim: features, Values: shard.Values[:end]})
	c.heldOut, heldOutErr = f.heldOutRows(shard, features)
	if int(f.Batch) < c.training.len() {
		c.batch = int(f.Batch)
	}
	if c.parameters != shard.Dim {
		return nil, errShard
	}
	return c, cmp.Or(trainingErr, heldOutErr)
}
