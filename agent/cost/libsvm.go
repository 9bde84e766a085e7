package cost

import (
	"bytes"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/internal/format"
)

// readLIBSVM reads rows of a label and then index:value pairs. It keeps the
// indices as they are written, until closeUp.
func (d *dataset) readLIBSVM(r io.Reader, name string) error {
	if d.Label != "" || d.AgentColumn != "" || len(d.Features) > 0 {
		return format.Errorf(name, 0, "a LIBSVM file has no named columns, so leave out label, features and agent_column")
	}
	t := format.NewWords(r, name)
	var e example
	for t.Next() {
		if bytes.ContainsAny(t.Bytes(0), ":,") {
			return t.Errorf(0, "want one label first, not %s", format.Quote(t.Text(0)))
		}
		e.indices, e.values = e.indices[:0], e.values[:0]
		for column := 1; column < t.Len(); column++ {
			before, after, _ := bytes.Cut(t.Bytes(column), []byte(":"))
			if string(before) == "qid" {
				continue
			}
			index, indexErr := strconv.Atoi(string(before))
			value, valueErr := strconv.ParseFloat(string(after), 64)
			switch {
			case indexErr != nil || valueErr != nil || index < 0 || math.IsNaN(value-value):
				return t.Errorf(column, "want index:value with a finite number, such as 3:0.5, not %s", format.Quote(t.Text(column)))
			case index >= MaxDim:
				return t.Errorf(column, "index %d is past the limit of %d dimensions", index, MaxDim)
			}
			d.dim, d.fromZero = max(d.dim, index+1), d.fromZero || index == 0
			e.add(index, value)
		}
		if sorted := slices.Sorted(slices.Values(e.indices)); len(slices.Compact(sorted)) < len(e.indices) {
			return t.Errorf(-1, "the row gives one index twice")
		}
		if err := d.add(t, e, 0, -1); err != nil {
			return err
		}
	}
	return t.Err()
}

// closeUp makes LIBSVM's indices count from 0, unless they already do, as scikit-learn writes them.
func (d *dataset) closeUp() {
	if d.features != nil || d.fromZero || d.dim == 0 {
		return
	}
	d.dim--
	for _, r := range d.records {
		for i := range r.indices {
			r.indices[i]--
		}
	}
}
