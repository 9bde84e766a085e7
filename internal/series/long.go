package series

import (
	"cmp"
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/format"
)

// Wide is a file in long form, turned into one row for each time.
type Wide struct {
	Names []string
	rows  [][]float64
}

// Each visits the rows as [File.Rows] would, by run and then by time.
func (w *Wide) Each(visit func(row []float64) error) error {
	for _, row := range w.rows {
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}

// Widen reads a file in which each row holds the values of one series, named in the given column.
// Without a time, the n-th rows of all series go together.
func (f *File) Widen(s Selection, column int) (*Wide, error) {
	type moment struct{ run, time float64 }
	type source struct{ series, line int }
	var (
		labels  []string
		places  = map[string]int{}
		pending []source // of the rows that have yet to be visited
		rows    = map[moment][]float64{}
		runs    = map[float64]int{}
		seen    = map[moment]float64{} // rows, by run and series
		filled  int
	)
	identify := func() {
		label := f.Label(column)
		if _, known := places[label]; !known {
			places[label] = len(labels)
			labels = append(labels, label)
		}
		pending = append(pending, source{places[label], f.Line()})
	}
	err := f.rows(s, identify, func(row []float64) error {
		from, at := pending[0], moment{run: row[1], time: row[0]}
		pending = pending[1:]
		if s.Time == nil {
			count := moment{at.run, float64(from.series)}
			at.time = seen[count]
			seen[count]++
		}
		if _, known := runs[at.run]; !known {
			runs[at.run] = len(runs)
		}
		wide := rows[at]
		if wide == nil {
			wide = []float64{at.time, at.run}
		}
		start := Lead + from.series*len(s.Values)
		wide = padded(wide, start+len(s.Values))
		rows[at] = wide
		switch {
		case labels[from.series] == "" || math.IsNaN(at.time):
			return format.Errorf(f.Name, from.line, "the row lacks its time, or the name of its series; fill it in, or delete the row")
		case len(rows)*len(labels)*len(s.Values) > MaxHeld:
			return format.Errorf(f.Name, from.line, "in long form a file may make at most %d values; give each series a column", MaxHeld)
		}
		for i, value := range row[Lead:] {
			if earlier := wide[start+i]; math.IsNaN(earlier) {
				wide[start+i] = value
			} else if earlier != value && !math.IsNaN(value) {
				return format.Errorf(f.Name, from.line, "%s has a second value for the same time; if the file holds several runs, name their column with --run",
					format.Quote(labels[from.series]))
			}
		}
		filled++
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(labels) > 1 && 2*filled < 3*len(rows) {
		return nil, format.Errorf(f.Name, 0, "the series in %s share few of their times (%d rows have %d times); round or resample the times to one grid",
			format.Quote(f.Names()[column]), filled, len(rows))
	}
	if note := format.LookAlikes("series", labels); note != "" {
		f.Notef("%s", note)
	}
	w := &Wide{Names: f.wideNames(labels, s.Values)}
	for _, row := range rows {
		w.rows = append(w.rows, padded(row, Lead+len(w.Names)))
	}
	slices.SortFunc(w.rows, func(a, b []float64) int { return cmp.Or(runs[a[1]]-runs[b[1]], cmp.Compare(a[0], b[0])) })
	return w, nil
}

func padded(row []float64, length int) []float64 {
	for len(row) < length {
		row = append(row, math.NaN())
	}
	return row
}

func (f *File) wideNames(labels []string, values []int) (names []string) {
	if len(values) == 1 {
		return labels
	}
	headings := f.Names()
	for _, label := range labels {
		for _, column := range values {
			names = append(names, label+" "+headings[column])
		}
	}
	return names
}
