package cost

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/section"
)

const (
	dirichletSplit = "dirichlet"
	defaultAlpha   = 0.5
	// labelBins is how many classes a Dirichlet split makes of labels that are numbers.
	labelBins = 10
)

// share is one agent's part of a data set.
type share struct {
	training, heldOut []example
	// features are those of the data set that the agent has, or nil for all.
	features []int
}

// split gives every agent at least one row. Without an agent column the agents
// have one list of held-out rows in common.
func (d *dataset) split(setting learn.Setting) ([]share, error) {
	if d.AgentColumn != "" {
		return d.splitByOwner(setting)
	}
	records, features, err := d.complete(d.records)
	if err != nil {
		return nil, err
	}
	r := setting.Rand("split", 0)
	training, heldOut := d.holdOut(records, r)
	if len(training) < len(setting.Names) {
		return nil, d.errorAt(record{}, "with %s to train on, there are too few for %d agents, who need one each", format.Count(len(training), "row"), len(setting.Names))
	}
	r.Shuffle(len(training), func(i, j int) { training[i], training[j] = training[j], training[i] })
	shares := slices.Repeat([]share{{heldOut: heldOut, features: features}}, len(setting.Names))
	if d.Split == dirichletSplit {
		dealSkewed(shares, d.byClass(training), cmp.Or(d.Alpha, defaultAlpha), r)
		return shares, nil
	}
	for i, e := range training {
		shares[i%len(shares)].training = append(shares[i%len(shares)].training, e)
	}
	return shares, nil
}

func (d *dataset) splitByOwner(setting learn.Setting) ([]share, error) {
	places, note := matchAgents(d.owners.words, setting.Names)
	owned, strangers := make([][]record, len(setting.Names)), 0
	for _, r := range d.records {
		switch k := places[r.owner]; {
		case k >= 0:
			owned[k] = append(owned[k], r)
		case d.Strangers == skip:
			strangers++
		default:
			return nil, d.errorAt(r, "%w (to leave out such rows, set other_agents: skip)", section.Unknown("agent", d.owners.words[r.owner], setting.Names))
		}
	}
	if strangers > 0 {
		note = fmt.Sprintf("left out %s of agents that are not in the graph", format.Count(strangers, "row"))
	}
	if note != "" {
		d.notef("%s", note)
	}
	shares := make([]share, len(owned))
	for k := range shares {
		records, features, err := d.complete(owned[k])
		if err != nil {
			return nil, err
		}
		shares[k].features = features
		shares[k].training, shares[k].heldOut = d.holdOut(records, setting.Rand("split", k))
	}
	if empty := where(shares, func(s share) bool { return len(s.training) == 0 }); len(empty) > 0 {
		return nil, d.errorAt(record{}, "there are no rows to train on for %s: %s", format.Count(len(empty), "agent"), format.List(pick(setting.Names, empty)))
	}
	return shares, nil
}

// complete takes out the features that all the records lack, and returns the
// others if there were any such. A record that lacks more is refused or skipped.
func (d *dataset) complete(records []record) (kept []record, features []int, err error) {
	gaps := make([]int, len(d.features))
	for _, r := range records {
		for i, value := range r.values {
			if math.IsNaN(value) {
				gaps[r.indices[i]]++
			}
		}
	}
	absent := func(feature int32) bool { return gaps[feature] == len(records) }
	for _, r := range records {
		lack := ""
		if math.IsNaN(r.label) {
			lack = "the label"
		}
		for i, value := range r.values {
			if math.IsNaN(value) && !absent(r.indices[i]) {
				lack = format.Quote(d.features[r.indices[i]])
			}
		}
		if lack == "" {
			kept = append(kept, r)
		} else if d.skipped++; d.Incomplete != skip {
			return nil, nil, d.errorAt(r, "the row has no value for %s; fill it in, or set incomplete_rows: skip", lack)
		}
	}
	if slices.Contains(gaps, len(records)) {
		features = append([]int{}, where(gaps, func(n int) bool { return n < len(records) })...)
	}
	return kept, features, nil
}

// holdOut keeps the order of the records, and leaves at least one to train on.
func (d *dataset) holdOut(records []record, r *rand.Rand) (training, heldOut []example) {
	wanted := min(int(math.Round(d.HeldOut*float64(len(records)))), len(records)-1)
	for i, record := range records {
		if record.second || len(heldOut) < wanted && r.IntN(len(records)-i) < wanted-len(heldOut) {
			heldOut = append(heldOut, record.example)
		} else {
			training = append(training, record.example)
		}
	}
	return training, heldOut
}

// byClass groups examples by their class or, if labels are numbers, by their rank.
func (d *dataset) byClass(examples []example) (classes [][]example) {
	slices.SortStableFunc(examples, func(a, b example) int { return cmp.Compare(a.label, b.label) })
	least := 1
	if !d.classify {
		least = max(1, len(examples)/labelBins)
	}
	for len(examples) > 0 {
		n := min(least, len(examples))
		for n < len(examples) && examples[n].label == examples[n-1].label {
			n++
		}
		classes, examples = append(classes, examples[:n]), examples[n:]
	}
	return classes
}

// dealSkewed shares out each class in Dirichlet proportions. Then the agents
// with most rows give one to each agent that has none.
func dealSkewed(shares []share, classes [][]example, alpha float64, r *rand.Rand) {
	for _, class := range classes {
		r.Shuffle(len(class), func(i, j int) { class[i], class[j] = class[j], class[i] })
		from := 0
		for k, upper := range cumulativeDirichlet(len(shares), alpha, r) {
			to := int(math.Round(upper * float64(len(class))))
			shares[k].training, from = append(shares[k].training, class[from:to]...), to
		}
	}
	richest := num.UpTo(len(shares))
	slices.SortStableFunc(richest, func(a, b int) int { return len(shares[b].training) - len(shares[a].training) })
	for k := range shares {
		for len(shares[k].training) == 0 {
			donor := &shares[richest[0]]
			if last := len(donor.training) - 1; last > 0 {
				shares[k].training, donor.training = slices.Clone(donor.training[last:]), donor.training[:last]
				richest = append(richest, richest[0])
			}
			richest = richest[1:]
		}
	}
}

// cumulativeDirichlet returns the running sums of one draw, which end at 1. It
// works with logarithms, since for a small alpha every gamma variate may underflow.
func cumulativeDirichlet(n int, alpha float64, r *rand.Rand) []float64 {
	sums, gamma := make([]float64, n), distuv.Gamma{Alpha: alpha + 1, Beta: 1, Src: r}
	for k := range sums {
		sums[k] = math.Log(gamma.Rand()) - r.ExpFloat64()/alpha
	}
	largest, total := slices.Max(sums), 0.0
	for k, logarithm := range sums {
		total += math.Exp(logarithm - largest)
		sums[k] = total
	}
	for k := range sums {
		sums[k] /= total
	}
	return sums
}
