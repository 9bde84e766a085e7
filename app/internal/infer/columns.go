package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/series"
	"github.com/psimesh/psimesh/proto/section"
)

// Headings that mark a column as no series.
var (
	runHeadings   = []string{"run", "trial", "run_id", "trial_id", "session", "subject", "episode", "replicate", "repetition", "coordinate"}
	indexHeadings = []string{"", "index", "unnamed: 0", "id", "row"}
	labelHeadings = []string{
		"series", "series_id", "unique_id", "variable", "sensor", "sensor_id", "channel", "station", "station_id",
		"node", "node_id", "agent", "device", "device_id", "ticker", "symbol", "name", "id",
	}
)

// chooseColumns tells the time and the run from the series, by the header and the first rows.
func (r *reader) chooseColumns() error {
	s, columns := &r.selection, r.file.Names()
	r.headings = columns
	r.label = -1
	r.recording = len(columns) > len(series.RecordingLead) && slices.Equal(columns[:len(series.RecordingLead)], series.RecordingLead)
	s.DateOrder = r.options.Dates
	if err := r.takeNamedColumns(); err != nil {
		return err
	}
	if r.recording && r.options.Time+r.options.Run == "" {
		s.Time = []int{0}
		s.Run = []int{1, 2}
	} else if err := r.guessTimeAndRun(); err != nil {
		return err
	}
	r.timeName = r.list(s.Time...)
	if len(r.options.Columns) == 0 {
		r.chooseSeries()
	} else {
		r.guessLabel(s.Values)
	}
	named := map[string]bool{}
	for _, column := range s.Values {
		name := r.name(column)
		if named[name] {
			return fmt.Errorf("two series are named %s; give each a name of its own", format.Quote(name))
		}
		named[name] = true
		r.names = append(r.names, name)
	}
	if r.label >= 0 && len(r.names) > 0 {
		return nil
	}
	return r.enoughSeries()
}

// takeNamedColumns gives each column that a flag names its use.
func (r *reader) takeNamedColumns() error {
	s, o := &r.selection, r.options
	var label []int
	times := strings.Split(o.Time, ",")
	if slices.Contains(r.headings, o.Time) {
		times = []string{o.Time}
	} else if o.Time == None {
		times = nil
	}
	for _, use := range []struct {
		names []string
		into  *[]int
	}{{o.Columns, &s.Values}, {times, &s.Time}, {[]string{o.Run}, &s.Run}, {[]string{o.Series}, &label}} {
		for _, name := range use.names {
			column := slices.Index(r.headings, name)
			switch {
			case name == "":
				continue
			case column < 0:
				return section.Unknown("column", name, r.headings)
			case use.into == &s.Values && !r.file.Numeric(column):
				return fmt.Errorf("the column %s holds text, not a series", format.Quote(name))
			case r.used()[column] || slices.Contains(label, column):
				return fmt.Errorf("the column %s is named twice; it can be only one of a series, the time and the run", format.Quote(name))
			}
			*use.into = append(*use.into, column)
		}
	}
	if label != nil {
		r.label = label[0]
	}
	return nil
}

func (r *reader) guessTimeAndRun() (err error) {
	s := &r.selection
	if r.options.Run == "" {
		s.Run = r.unused(func(column int) bool { return r.hasHeading(column, runHeadings) })
		if s.Run != nil {
			r.notef("the column %s is taken to tell runs apart", r.list(s.Run...))
		}
	}
	if r.options.Time != "" {
		return nil
	}
	s.Time, err = r.findTime()
	if len(s.Time) == 1 {
		r.notef("the column %s is taken for the time", r.list(s.Time...))
	} else if s.Time != nil {
		r.notef("the columns %s are together taken for the time", r.list(s.Time...))
	}
	return err
}

func (r *reader) enoughSeries() error {
	if len(r.names) >= 2 {
		return nil
	}
	hint := "; if one column names each row's series, give it with --series"
	if text := r.unused(func(column int) bool { return !r.file.Numeric(column) }); text != nil {
		hint = fmt.Sprintf("; %s holds text, where a series needs numbers written like -1234.5%s", r.list(text[0]), hint)
	}
	return fmt.Errorf("links need at least two series, each in a column of its own, and the file has %d among its columns %s%s",
		len(r.names), format.List(r.headings), hint)
}

func (r *reader) chooseSeries() {
	isSeries := func(column int) bool {
		return r.file.Numeric(column) && (r.recording || !r.hasHeading(column, indexHeadings) && !r.holdsTime(column))
	}
	r.guessLabel(r.unused(isSeries))
	r.selection.Values = r.unused(isSeries)
	if aside := r.unused(func(int) bool { return true }); aside != nil {
		r.notef("left out as no series: the columns %s; --columns chooses the series", r.list(aside...))
	}
	for _, column := range r.selection.Values {
		if r.hasHeading(column, timeHeadings) && !r.recording {
			r.notef("the column %s rises and falls, so it is taken for a series", r.list(column))
		}
	}
}

// guessLabel finds the column that names the series, in a file that has only one column of values.
func (r *reader) guessLabel(values []int) {
	if r.label >= 0 || r.recording || len(values) > 2 {
		return
	}
	labels := r.unused(func(column int) bool {
		fraction := func(cell string) bool {
			_, err := strconv.Atoi(cell)
			return err != nil && format.IsNumber(cell)
		}
		return r.hasHeading(column, labelHeadings) && r.file.Repeats(column) && !slices.ContainsFunc(r.file.Sample(column), fraction)
	})
	if labels == nil {
		labels = r.unused(func(column int) bool { return !r.file.Numeric(column) && r.file.Repeats(column) })
	}
	if len(labels) != 1 || len(slices.DeleteFunc(slices.Clone(values), func(column int) bool { return column == labels[0] })) != 1 {
		return
	}
	r.label = labels[0]
	r.notef("the file is in long form: the column %s is taken to name each row's series", r.list(r.label))
}

// used marks the columns that have a use.
func (r *reader) used() []bool {
	used := make([]bool, len(r.headings))
	for _, column := range slices.Concat(r.selection.Time, r.selection.Run, r.selection.Values) {
		used[column] = true
	}
	if r.label >= 0 {
		used[r.label] = true
	}
	return used
}

// unused lists the columns that have no use yet, and that pass a test.
func (r *reader) unused(passes func(column int) bool) (columns []int) {
	for column, used := range r.used() {
		if !used && passes(column) {
			columns = append(columns, column)
		}
	}
	return columns
}

func (r *reader) hasHeading(column int, headings []string) bool {
	name := r.headings[column]
	// Among series named A to Z, T is one more; a time called t comes before them.
	if len(name) == 1 && column > 1 || name == "" && column > 0 {
		return false
	}
	return slices.Contains(headings, strings.ToLower(name))
}

func (r *reader) name(column int) string {
	return cmp.Or(r.headings[column], fmt.Sprint("column ", column+1))
}

func (r *reader) list(columns ...int) string {
	var names []string
	for _, column := range columns {
		names = append(names, r.name(column))
	}
	return format.List(names)
}
