package cost

import (
	"cmp"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// table holds a data set's cells as they were read, in blocks so that growing copies nothing.
// A row is its label, and then a number or a category's level for each column.
type table struct {
	columns []column
	blocks  [][]float64
}

// column is a source of features.
type column struct {
	name     string
	category *category // nil for numbers
	feature  int       // the first that it gives
}

const blockRows = 1 << 10

func (t *table) row(i int32) []float64 {
	width := 1 + len(t.columns)
	return t.blocks[i/blockRows][int(i%blockRows)*width:][:width]
}

func (t *table) add(i int, cells []float64) {
	if i%blockRows == 0 {
		t.blocks = append(t.blocks, nil)
		if i > 0 {
			t.blocks[i/blockRows] = make([]float64, 0, blockRows*len(cells))
		}
	}
	t.blocks[i/blockRows] = append(t.blocks[i/blockRows], cells...)
}

// fill sets e to a row.
func (t *table) fill(e *example, i int32) {
	cells := t.row(i)
	e.reset(cells[0])
	for j := range t.columns {
		c := &t.columns[j]
		if c.category == nil {
			e.add(c.feature, cells[1+j])
		} else if offset := c.category.offset(int(cells[1+j])); offset >= 0 {
			e.add(c.feature+offset, 1)
		}
	}
}

func (d *dataset) readTable(in *format.Input, layout format.Layout) error {
	t, err := format.NewTable(in, in.Name, format.Options{Layout: layout, Missing: words(d.Missing)})
	if err != nil {
		return err
	}
	label, agent, err := d.findRoles(t)
	if err != nil {
		return err
	}
	first := d.table == nil
	places, err := d.findFeatures(t, label, agent)
	if err != nil {
		return err
	}
	// An estimate that is twice the limit needs no proof.
	if cells := t.EstimateRows() * float64(1+len(places)); cells > 2*MaxValues {
		return format.Errorf(t.Name, 0, "the data set has about %.2g numbers, and the limit is %d; use fewer rows", cells, MaxValues)
	}
	var numeric []int
	for j, c := range d.table.columns {
		if c.category == nil {
			numeric = append(numeric, places[j])
		}
	}
	if !d.classify {
		numeric = append(numeric, label)
	}
	cells, extremes := make([]float64, 1+len(places)), format.NewExtremes(len(numeric))
	err = t.Numbers(numeric, true, func(numbers []float64) error {
		extremes.Add(numbers)
		for j, c := range d.table.columns {
			if c.category != nil {
				cells[1+j] = float64(c.category.level(t.Label(places[j]), first))
				continue
			}
			cells[1+j] = numbers[0]
			numbers = numbers[1:]
		}
		if d.classify {
			cells[0] = d.class(t, label)
		} else {
			cells[0] = numbers[0]
		}
		d.table.add(len(d.lines), cells)
		if agent >= 0 {
			d.owned = append(d.owned, int32(d.owners.number(t.Label(agent))))
		}
		return d.count(t, len(cells))
	})
	if err != nil {
		return err
	}
	for _, code := range extremes.Codes(pick(t.Names(), numeric)) {
		if code.Usual || code.Value < 0 {
			t.Notef("%s, and was kept; if it stands for a missing value, set missing: [%s]", code, code.Text)
		}
	}
	d.notes = append(d.notes, t.Notes...)
	return nil
}

func words(names []section.Name) (all []string) {
	for _, name := range names {
		all = append(all, string(name))
	}
	return all
}

// findRoles returns the columns of the label and the agent; the second may be −1.
func (d *dataset) findRoles(t *format.Table) (label, agent int, err error) {
	label = t.Find("label", "y", "target", "class", "labels")
	agent = -1
	var labelErr, agentErr error
	if d.Label != "" {
		label, labelErr = t.Column(string(d.Label))
	} else if label < 0 {
		labelErr = format.Errorf(t.Name, 0, "say with label: which column to predict; there are %s", format.List(t.Names()))
	}
	if d.AgentColumn != "" {
		agent, agentErr = t.Column(string(d.AgentColumn))
	}
	return label, agent, cmp.Or(labelErr, agentErr)
}

// findFeatures returns where this file has each of the table's columns. The first file decides which those are.
func (d *dataset) findFeatures(t *format.Table, label, agent int) (places []int, err error) {
	names := words(d.Features)
	if d.table != nil {
		names = nil
		for _, c := range d.table.columns {
			names = append(names, c.name)
		}
	}
	for _, name := range names {
		place, err := t.Column(name)
		if err != nil {
			return nil, err
		}
		if place == label {
			return nil, format.Errorf(t.Name, 0, "%s is the label, so take it out of features", format.Quote(name))
		}
		places = append(places, place)
	}
	if d.table != nil {
		return places, nil
	}
	if names == nil {
		places = d.usualFeatures(t, label, agent)
	}
	var declared []int
	for _, name := range d.Categorical {
		place, err := t.Column(string(name))
		if err != nil {
			return nil, err
		}
		declared = append(declared, place)
	}
	d.table = &table{}
	headings := t.Names()
	for _, place := range places {
		c := column{name: headings[place]}
		if asked := slices.Contains(declared, place); asked || !t.Numeric(place) {
			c.category = &category{asked: asked || names != nil}
		}
		d.table.columns = append(d.table.columns, c)
	}
	return places, nil
}

func (d *dataset) usualFeatures(t *format.Table, label, agent int) (places []int) {
	var unused []string
	for place, name := range t.Names() {
		switch {
		case place == label || place == agent:
		case name == "" || strings.HasPrefix(name, "Unnamed: 0"): // as pandas leaves its index, and then reads it back
			unused = append(unused, name)
		case (!t.Numeric(place) && d.Categories == skip || t.HoldsDates(place)) && !slices.Contains(d.Categorical, section.Name(name)):
			unused = append(unused, name)
		default:
			places = append(places, place)
		}
	}
	if unused != nil {
		d.notef("columns of text or dates, or without a name, are not features: %s", format.List(unused))
	}
	ids := slices.DeleteFunc(pick(t.Names(), places), func(name string) bool {
		place := t.Find(name)
		return !t.Numeric(place) || !isID(name) && (t.Header != nil || !format.CountsUp(t.Sample(place)))
	})
	if len(ids) > 0 {
		d.notef("the features include %s; to leave out what only numbers the rows, list the others in features", format.List(ids))
	}
	return places
}

func isID(heading string) bool {
	heading = strings.ToLower(heading)
	return slices.Contains([]string{"id", "index", "row", "no", "rownames"}, heading) || strings.HasSuffix(heading, "_id") || strings.HasSuffix(heading, " id")
}
