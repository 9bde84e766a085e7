package cost

import (
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/num"
)

// readLIBSVM reads rows of a label and then index:value pairs. It keeps the
// indices as they are written, until closeUp.
func (d *dataset) readLIBSVM(in *format.Input) error {
	if d.Label != "" || d.AgentColumn != "" || d.Features != nil || d.Categorical != nil || d.Missing != nil {
		return format.Errorf(in.Name, 0, "a LIBSVM file has no columns, so leave out label, features, agent_column, categorical and missing")
	}
	t := format.NewWords(in, in.Name)
	var e example
	for t.Next() {
		if err := d.readPairs(t, &e); err != nil {
			return err
		}
		d.sparse = append(d.sparse, example{label: e.label, indices: slices.Clone(e.indices), values: slices.Clone(e.values)})
		if err := d.count(t, len(e.values)+2); err != nil {
			return err
		}
	}
	d.notes = append(d.notes, t.Notes...)
	return t.Err()
}

func (d *dataset) readPairs(t *format.Table, e *example) error {
	switch label := t.Text(0); {
	case strings.Contains(label, ","):
		return t.Errorf(0, "the row has several labels, %s; give each row one", format.Quote(label))
	case strings.Contains(label, ":"):
		return t.Errorf(0, "want a label first, not %s", format.Quote(label))
	case d.classify:
		e.reset(d.class(t, 0))
	default:
		value, err := t.FloatOrNaN(0)
		if err != nil {
			return err
		}
		e.reset(value)
	}
	for column := 1; column < t.Len(); column++ {
		pair, _, commented := strings.Cut(t.Text(column), "#")
		before, after, _ := strings.Cut(pair, ":")
		if before == "qid" {
			continue
		}
		index, indexErr := strconv.Atoi(before)
		value, valueErr := strconv.ParseFloat(after, 64)
		switch {
		case indexErr != nil || valueErr != nil || index < 0 || !num.Finite(value):
			return t.Errorf(column, "want index:value with a finite number, such as 3:0.5, not %s", format.Quote(t.Text(column)))
		case index >= MaxDim:
			return t.Errorf(column, "index %d is past the limit of %d dimensions", index, MaxDim)
		}
		d.dim = max(d.dim, index+1)
		d.fromZero = d.fromZero || index == 0
		e.add(index, value)
		if commented {
			break
		}
	}
	if sorted := slices.Sorted(slices.Values(e.indices)); len(slices.Compact(sorted)) < len(e.indices) {
		return t.Errorf(-1, "the row gives one index twice")
	}
	return nil
}

// closeUp makes LIBSVM's indices count from 0, unless they already do, as scikit-learn writes them.
func (d *dataset) closeUp() {
	if d.fromZero || d.dim == 0 {
		return
	}
	d.dim--
	for _, e := range d.sparse {
		for i := range e.indices {
			e.indices[i]--
		}
	}
}
