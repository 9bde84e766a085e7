package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/series"
	"github.com/psimesh/psimesh/proto/section"
)

// Headings that mark a column as no series. Single letters other than t could well name one.
var (
	timeHeadings = []string{
		"time", "timestamp", "datetime", "date", "t", "round", "step", "iteration", "tick", "sample", "frame",
		"seconds", "time_s", "time (s)", "time [s]", "time_ms", "epoch", "day", "month", "year", "period",
	}
	runHeadings   = []string{"run", "trial", "run_id", "trial_id", "session", "subject", "episode", "replicate", "repetition", "coordinate"}
	indexHeadings = []string{"", "index", "unnamed: 0", "id", "row"}
)

// chooseColumns tells the time and the run from the series, as far as the header can.
func (r *reader) chooseColumns() (err error) {
	s, columns := &r.selection, r.file.Columns
	r.recording = len(columns) > len(series.RecordingLead) && slices.Equal(columns[:len(series.RecordingLead)], series.RecordingLead)
	for _, name := range r.options.Columns {
		column, err := r.find(name)
		if err != nil {
			return err
		}
		if !r.file.Numeric[column] {
			return fmt.Errorf("the column %s holds text, not a series", format.Quote(name))
		}
		s.Values = append(s.Values, column)
	}
	if err := r.chooseLabels(); err != nil {
		return err
	}
	if len(r.options.Columns) == 0 {
		r.chooseSeries()
	}
	for i, column := range s.Values {
		name := cmp.Or(columns[column], fmt.Sprint("column ", column+1))
		if column == s.Time || slices.Contains(s.Run, column) {
			return fmt.Errorf("the column %s cannot be a series and also the time or the run", format.Quote(name))
		}
		if slices.ContainsFunc(s.Values[:i], func(other int) bool { return columns[other] == name }) {
			return fmt.Errorf("two series are named %s; give each a name of its own", format.Quote(name))
		}
		r.names = append(r.names, name)
	}
	return r.enoughSeries()
}

func (r *reader) enoughSeries() error {
	if len(r.names) >= 2 {
		return nil
	}
	hint := ""
	if first := slices.Index(r.file.Numeric, false); first >= 0 {
		hint = fmt.Sprintf("; %s holds text, where a series needs numbers written like -1234.5", format.Quote(r.file.Columns[first]))
	}
	return fmt.Errorf("links need at least two series, each in a column of its own, and the file has %d among its columns %s%s",
		len(r.names), format.List(r.file.Columns), hint)
}

func (r *reader) chooseLabels() (err error) {
	s := &r.selection
	s.Time = -1
	if r.options.Time != "" {
		if s.Time, err = r.find(r.options.Time); err != nil {
			return err
		}
	}
	if r.options.Run != "" {
		column, err := r.find(r.options.Run)
		if err != nil {
			return err
		}
		if column == s.Time {
			return fmt.Errorf("the column %s cannot be both the time and the run", format.Quote(r.options.Run))
		}
		s.Run = []int{column}
	}
	if r.recording && r.options.Time+r.options.Run == "" {
		s.Time, s.Run = 0, []int{1, 2}
		return nil
	}
	if r.options.Run == "" {
		s.Run = r.unused(func(column int) bool { return r.headed(column, runHeadings) })
	}
	if s.Time < 0 {
		times := slices.Concat(
			r.unused(func(column int) bool { return r.headed(column, timeHeadings) }),
			r.unused(func(column int) bool { return !r.file.Numeric[column] }))
		// Of several, such as a date and an hour, none orders the rows by itself.
		if len(r.unused(func(column int) bool { return r.headed(column, timeHeadings) })) < 2 && len(times) > 0 {
			s.Time = times[0]
		}
	}
	return nil
}

func (r *reader) chooseSeries() {
	aside := r.unused(func(column int) bool {
		label := r.headed(column, indexHeadings) || r.options.Time == "" && r.headed(column, timeHeadings)
		return !r.file.Numeric[column] || label && !r.recording
	})
	r.selection.Values = r.unused(func(column int) bool { return !slices.Contains(aside, column) })
	if len(aside) > 0 {
		r.notef("left out as no series: the columns %s; --columns chooses the series", r.list(aside))
	}
	if r.selection.Time >= 0 && r.options.Time == "" && !r.recording {
		r.notef("the column %s is taken for the time", r.list([]int{r.selection.Time}))
	}
	if len(r.selection.Run) > 0 && r.options.Run == "" && !r.recording {
		r.notef("the column %s is taken to tell runs apart", r.list(r.selection.Run))
	}
}

// unused lists the columns that have no use yet, and that pass a test.
func (r *reader) unused(passes func(column int) bool) (columns []int) {
	for column := range r.file.Columns {
		s := r.selection
		if column != s.Time && !slices.Contains(s.Run, column) && !slices.Contains(s.Values, column) && passes(column) {
			columns = append(columns, column)
		}
	}
	return columns
}

func (r *reader) headed(column int, headings []string) bool {
	name := r.file.Columns[column]
	// Among series named A to Z, T is one more; a time called t comes before them.
	if len(name) == 1 && column > 1 || name == "" && column > 0 {
		return false
	}
	return slices.Contains(headings, strings.ToLower(name))
}

func (r *reader) find(name string) (int, error) {
	if column := slices.Index(r.file.Columns, name); column >= 0 {
		return column, nil
	}
	return -1, section.Unknown("column", name, r.file.Columns)
}

func (r *reader) list(columns []int) string {
	var names []string
	for _, column := range columns {
		names = append(names, r.file.Columns[column])
	}
	return format.List(names)
}
