package cost

import (
	"slices"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/series"
	"github.com/psimesh/psimesh/proto/section"
)

// sensors are the series in a table of readings.
type sensors struct {
	*series.File
	names   []string
	columns []int        // of each, or else
	wide    *series.Wide // the rows of a table in long form
}

// read calls use with the table's sensors.
func (d SeriesData) read(files section.Files, use func(*sensors) error) error {
	file, err := files.Open(d.File)
	if err != nil {
		return section.Within("data.file", err)
	}
	defer file.Close()
	t := &sensors{}
	t.File, err = series.Open(file, string(d.File), format.Options{Layout: d.Layout, Missing: words(d.Missing)})
	if err == nil {
		err = t.find(string(d.SeriesColumn))
	}
	if err == nil {
		err = use(t)
	}
	return section.Within("data.file", err)
}

func (t *sensors) find(seriesColumn string) (err error) {
	label := -1
	if seriesColumn != "" {
		if label, err = t.Column(seriesColumn); err != nil {
			return err
		}
	}
	clock, headings := t.Find("time", "timestamp", "date", "datetime"), t.Names()
	var unused []string
	for column, name := range headings {
		switch {
		case column == clock || column == label:
		case t.Numeric(column) && name != "":
			t.columns = append(t.columns, column)
		case clock < 0 && t.Profile(column).Form == series.Date:
			clock = column
		default:
			unused = append(unused, name)
		}
	}
	if unused != nil {
		t.Notef("columns of text or without a name are left out: %s", format.List(unused))
	}
	t.names = pick(headings, t.columns)
	if label >= 0 {
		return t.widen(label, clock)
	}
	if clock >= 0 && t.Profile(clock).Falls {
		t.Notef("the newest row comes first, and rows are taken in the file's order, so the run goes back in time")
	}
	return nil
}

func (t *sensors) widen(label, clock int) (err error) {
	if len(t.columns) != 1 {
		return format.Errorf(t.Name, 0, "in long form, want one column of values beside a time and the agent, but there are %d: %s", len(t.columns), format.List(t.names))
	}
	s := series.Selection{Values: t.columns}
	if clock >= 0 {
		s.Time = []int{clock}
	}
	if t.wide, err = t.Widen(s, label); err == nil {
		t.names = t.wide.Names
	}
	return err
}

// each visits the readings of some sensors, row by row.
func (t *sensors) each(places []int, visit func(row []float64) error) error {
	if t.wide == nil {
		return t.Numbers(pick(t.columns, places), true, visit)
	}
	return t.wide.Each(func(row []float64) error { return visit(pick(row[series.Lead:], places)) })
}

// match returns each agent's place among the sensors.
func (t *sensors) match(agents []string) ([]int, error) {
	owners, note := matchAgents(t.names, agents)
	places := slices.Repeat([]int{-1}, len(agents))
	var unused []string
	for i, k := range owners {
		switch {
		case k < 0:
			unused = append(unused, t.names[i])
		case places[k] >= 0:
			return nil, format.Errorf(t.Name, 0, "two columns are named %s; rename one", format.Quote(t.names[i]))
		default:
			places[k] = i
		}
	}
	if lacking := pick(agents, where(places, func(place int) bool { return place < 0 })); len(lacking) > 0 {
		return nil, format.Errorf(t.Name, 0, "there is no column of numbers for %s: %s; the table has %s. If one column names each row's agent, give it as series_column",
			format.Count(len(lacking), "agent"), format.List(lacking), format.List(t.names))
	}
	if unused != nil {
		t.Notef("left out %s that no agent is named after: %s", format.Count(len(unused), "column"), format.List(unused))
	}
	if note != "" {
		t.Notef("%s", note)
	}
	return places, nil
}
