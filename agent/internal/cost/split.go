package cost

import (
	"cmp"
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
	training, heldOut []int32 // rows
	// features are those of the data set that the agent has, or nil for all.
	features []int
}

// split gives every agent at least one row. Without an agent column the agents
// have one list of held-out rows in common.
func (d *dataset) split(setting learn.Setting) ([]share, error) {
	if d.AgentColumn != "" {
		return d.splitByOwner(setting)
	}
	all := make([]int32, len(d.lines))
	for i := range all {
		all[i] = int32(i)
	}
	rows, features, err := d.complete(all)
	if err != nil {
		return nil, err
	}
	r := setting.Rand("split", 0)
	training, heldOut := d.holdOut(rows, r)
	if len(training) < len(setting.Names) {
		return nil, d.errorAt(noRow, "with %s to train on, there are too few for %d agents, who need one each", format.Count(len(training), "row"), len(setting.Names))
	}
	r.Shuffle(len(training), func(i, j int) { training[i], training[j] = training[j], training[i] })
	shares := slices.Repeat([]share{{heldOut: heldOut, features: features}}, len(setting.Names))
	if d.Split == dirichletSplit {
		dealSkewed(shares, d.byClass(training), cmp.Or(d.Alpha, defaultAlpha), r)
		return shares, nil
	}
	for k := range shares {
		shares[k].training = make([]int32, 0, len(training)/len(shares)+1)
		for i := k; i < len(training); i += len(shares) {
			shares[k].training = append(shares[k].training, training[i])
		}
	}
	return shares, nil
}

func (d *dataset) splitByOwner(setting learn.Setting) ([]share, error) {
	places, note := matchAgents(d.owners.words, setting.Names)
	owned, strangers := make([][]int32, len(setting.Names)), 0
	for row, owner := range d.owned {
		switch k := places[owner]; {
		case k >= 0:
			owned[k] = append(owned[k], int32(row))
		case d.Strangers == skip:
			strangers++
		default:
			return nil, d.errorAt(int32(row), "%w (to leave out such rows, set other_agents: skip)", section.Unknown("agent", d.owners.words[owner], setting.Names))
		}
	}
	if strangers > 0 {
		d.notef("left out %s of agents that are not in the graph", format.Count(strangers, "row"))
	}
	if note != "" {
		d.notef("%s", note)
	}
	shares := make([]share, len(owned))
	for k := range shares {
		rows, features, err := d.complete(owned[k])
		if err != nil {
			return nil, err
		}
		shares[k].features = features
		shares[k].training, shares[k].heldOut = d.holdOut(rows, setting.Rand("split", k))
	}
	if empty := where(shares, func(s share) bool { return len(s.training) == 0 }); len(empty) > 0 {
		return nil, d.errorAt(noRow, "there are no rows to train on for %s: %s", format.Count(len(empty), "agent"), format.List(pick(setting.Names, empty)))
	}
	return shares, nil
}

// complete takes out the features that all the rows lack, and returns the
// others if there were any such. A row that lacks more is refused or skipped.
func (d *dataset) complete(rows []int32) (kept []int32, features []int, err error) {
	var buffer example
	gaps := make([]int, len(d.features))
	for _, row := range rows {
		e := d.row(row, &buffer)
		for i, value := range e.values {
			if math.IsNaN(value) {
				gaps[e.indices[i]]++
			}
		}
	}
	kept = rows[:0]
	for _, row := range rows {
		e, lack := d.row(row, &buffer), ""
		if math.IsNaN(e.label) {
			lack = "the label"
		}
		for i, value := range e.values {
			if math.IsNaN(value) && gaps[e.indices[i]] < len(rows) {
				lack = format.Quote(d.features[e.indices[i]])
			}
		}
		switch {
		case lack == "":
			kept = append(kept, row)
		case d.Incomplete == skip:
			d.skipped++
		default:
			return nil, nil, d.errorAt(row, "the row has no value for %s; fill it in, or set incomplete_rows: skip", lack)
		}
	}
	if slices.Contains(gaps, len(rows)) {
		features = append([]int{}, where(gaps, func(n int) bool { return n < len(rows) })...)
	}
	return kept, features, nil
}

// holdOut keeps the order of the rows, and leaves at least one to train on.
func (d *dataset) holdOut(rows []int32, r *rand.Rand) (training, heldOut []int32) {
	wanted := min(int(math.Round(d.HeldOut*float64(len(rows)))), len(rows)-1)
	training = rows[:0]
	for i, row := range rows {
		if int(row) >= d.firstRows || len(heldOut) < wanted && r.IntN(len(rows)-i) < wanted-len(heldOut) {
			heldOut = append(heldOut, row)
		} else {
			training = append(training, row)
		}
	}
	return training, heldOut
}

// byClass groups rows by their class or, if labels are numbers, by their rank.
func (d *dataset) byClass(rows []int32) (classes [][]int32) {
	slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(d.label(a), d.label(b)) })
	least := 1
	if !d.classify {
		least = max(1, len(rows)/labelBins)
	}
	for len(rows) > 0 {
		n := min(least, len(rows))
		for n < len(rows) && d.label(rows[n]) == d.label(rows[n-1]) {
			n++
		}
		classes = append(classes, rows[:n])
		rows = rows[n:]
	}
	return classes
}

// dealSkewed shares out each class in Dirichlet proportions. Then the agents
// with most rows give one to each agent that has none.
func dealSkewed(shares []share, classes [][]int32, alpha float64, r *rand.Rand) {
	for _, class := range classes {
		r.Shuffle(len(class), func(i, j int) { class[i], class[j] = class[j], class[i] })
		from := 0
		for k, upper := range cumulativeDirichlet(len(shares), alpha, r) {
			to := int(math.Round(upper * float64(len(class))))
			shares[k].training = append(shares[k].training, class[from:to]...)
			from = to
		}
	}
	richest := num.UpTo(len(shares))
	slices.SortStableFunc(richest, func(a, b int) int { return len(shares[b].training) - len(shares[a].training) })
	for k := range shares {
		for len(shares[k].training) == 0 {
			donor := &shares[richest[0]]
			if last := len(donor.training) - 1; last > 0 {
				shares[k].training = slices.Clone(donor.training[last:])
				donor.training = donor.training[:last]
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
