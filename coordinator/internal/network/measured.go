package network

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// Latencies is the key latency where that differs by link.
type Latencies struct {
	ByLink[section.Duration]
	RoundTrip bool             `json:"round_trip,omitempty" doc:"the file has round-trip times, which are halved"`
	PerKM     section.Duration `json:"per_km,omitempty" doc:"is added to the default for each km, by the distances in the file or else in the graph"`
}

// resolve returns nanoseconds.
func (l Latencies) resolve(usual section.Duration, setting Setting, notes *[]string) ([][]float64, error) {
	measured, err := l.measure(setting, notes)
	if err != nil {
		return nil, err
	}
	if l.PerKM > 0 {
		l.Default = nil // it is only the base, and would hide a link without a distance
	}
	return l.ByLink.resolve("latency", usual, measured, setting)
}

func (l Latencies) measure(setting Setting, notes *[]string) (linkValue, error) {
	switch {
	case l.PerKM > 0:
		return l.fromDistances(setting, notes)
	case l.File == "" && l.RoundTrip:
		return nil, section.Errorf("round_trip", "this goes with a file; other latencies are one way")
	case l.File == "":
		return nil, l.needsNoFile()
	}
	unit, err := time.ParseDuration("1" + l.Unit)
	if err != nil {
		return nil, section.Errorf("unit", "say what the file's numbers are in: s, ms or us")
	}
	values, err := l.read(l.File, "latency", setting, notes)
	if err != nil {
		return nil, err
	}
	scale := float64(unit)
	if l.RoundTrip {
		scale /= 2
	}
	if zeros := countZeros(values, setting.Graph); zeros > 0 {
		*notes = append(*notes, fmt.Sprintf("%s gives %s a latency of 0, which is taken at its word.", format.Printable(string(l.File)), format.Count(zeros, "one-way link")))
	}
	return scaled(values, 0, scale), nil
}

func (l Latencies) fromDistances(setting Setting, notes *[]string) (distances linkValue, err error) {
	base := cmp.Or(l.Default, &section.Span[section.Duration]{})
	source, isFile := setting.Source.(*graph.File)
	switch {
	case base.Low != base.High || l.RoundTrip || l.Within != nil || l.Unit != "" && l.Unit != "km":
		return nil, section.Errorf("per_km", "distances are in km, and go with one default, without within or round_trip")
	case l.File != "":
		distances, err = l.read(l.File, "distance", setting, notes)
	case setting.Graph.Positions != nil && l.Attribute == "" && (!isFile || !hasDistances(*source, setting.Files)):
		distances = func(from, to int) (float64, bool) { return setting.Graph.Distance(from, to), true }
	case isFile:
		distances, err = l.readGraph(*source, "distance", setting)
	default:
		return nil, section.Errorf("per_km", "the graph has no distances; name a file that has them")
	}
	return scaled(distances, float64(base.Low), float64(l.PerKM)), err
}

// hasDistances reports whether a graph's links have that attribute.
func hasDistances(file graph.File, files section.Files) bool {
	file.Weight = "distance"
	_, _, err := file.ReadMeasurements(files)
	return err == nil
}

func resolveBandwidths(b ByLink[section.Rate], usual section.Rate, setting Setting, notes *[]string) ([][]float64, error) {
	if b.File == "" {
		if err := b.needsNoFile(); err != nil {
			return nil, err
		}
		return b.resolve("bandwidth", usual, nil, setting)
	}
	unit, err := section.ParseRate("1" + b.Unit)
	if err != nil {
		return nil, section.Errorf("unit", "say what the file's numbers are in, such as Mbit/s")
	}
	values, err := b.read(b.File, "bandwidth", setting, notes)
	if err != nil {
		return nil, err
	}
	measured := func(from, to int) (float64, bool) {
		value, known := values(from, to)
		return value * float64(unit), known && value > 0
	}
	return b.resolve("bandwidth", usual, measured, setting)
}

func (b ByLink[T]) needsNoFile() error {
	if b.Unit != "" || b.Attribute != "" {
		return section.Errorf("file", "unit and attribute go with a file, and none is named")
	}
	return nil
}

func scaled(values linkValue, base, scale float64) linkValue {
	return func(from, to int) (float64, bool) {
		value, known := values(from, to)
		return base + float64(value*scale), known
	}
}

func countZeros(values linkValue, g *graph.Graph) (zeros int) {
	for to, neighbours := range g.Neighbours {
		for _, from := range neighbours {
			if value, known := values(from, to); known && value == 0 {
				zeros++
			}
		}
	}
	return zeros
}

// read takes a file for a graph if its name or an attribute says so, and otherwise for a matrix.
func (b ByLink[T]) read(file section.File, attribute section.Name, setting Setting, notes *[]string) (values linkValue, err error) {
	if b.Attribute != "" || graph.NamesGraph(file) {
		values, err = b.readGraph(graph.File{File: file, Layout: b.Layout}, attribute, setting)
	} else {
		values, err = b.readMatrix(file, setting, notes)
	}
	return values, section.Within("file", err)
}

func (b ByLink[T]) readGraph(file graph.File, attribute section.Name, setting Setting) (linkValue, error) {
	file.Weight = cmp.Or(b.Attribute, attribute)
	names, values, err := file.ReadMeasurements(setting.Files)
	if err != nil && b.File != "" && b.Attribute == "" {
		// A file that was named for this purpose need not say what its numbers are.
		file.Weight = ""
		if plainNames, plain, _ := file.ReadMeasurements(setting.Files); len(plain) > 0 {
			names, values = plainNames, plain
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	places, err := placesIn(names, string(file.File), setting.Graph)
	if err != nil {
		return nil, err
	}
	for _, value := range values {
		if value < 0 {
			return nil, format.Errorf(string(file.File), 0, "a link's %s is below 0", cmp.Or(b.Attribute, attribute))
		}
	}
	return func(from, to int) (float64, bool) {
		value, known := values[graph.Link{From: places[from], To: places[to]}]
		if !known {
			value, known = values[graph.Link{From: places[to], To: places[from]}]
		}
		return value, known
	}, nil
}

func (b ByLink[T]) readMatrix(file section.File, setting Setting, notes *[]string) (linkValue, error) {
	name, agents := string(file), setting.Graph.Agents()
	r, err := setting.Files.Open(file)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	m, err := b.Layout.ReadMatrixWithGaps(r, name)
	if err != nil {
		return nil, err
	}
	*notes = append(*notes, m.Notes...)
	if m.Rows != m.Columns {
		return nil, format.Errorf(name, 0, "it has %d rows and %d columns, so it is no matrix; for a list of links, name its column as attribute", m.Rows, m.Columns)
	}
	rowNames, columnNames := m.RowNames, m.ColumnNames
	if rowNames == nil {
		rowNames = columnNames
	}
	if columnNames == nil {
		columnNames = rowNames
	}
	if rowNames == nil && m.Rows != agents {
		return nil, format.Errorf(name, 0, "it has %d rows for %d agents, and no names to match them by", m.Rows, agents)
	}
	rows, err := placesIn(rowNames, name, setting.Graph)
	if err != nil {
		return nil, err
	}
	columns, err := placesIn(columnNames, name, setting.Graph)
	if err != nil {
		return nil, err
	}
	values := make(map[[2]int]float64, len(m.Entries))
	for _, e := range m.Entries {
		if e.Value < 0 {
			return nil, format.Errorf(name, 0, "row %d, column %d is %g, which is below 0; leave a cell empty if it was not measured", e.Row+1, e.Column+1, e.Value)
		}
		values[[2]int{e.Row, e.Column}] = e.Value
	}
	triangle := slices.Equal(rows, columns) && fillsOneTriangle(m)
	if triangle {
		*notes = append(*notes, format.Printable(name)+" fills only one triangle, which is taken for both directions.")
	}
	return func(from, to int) (float64, bool) {
		value := values[[2]int{rows[from], columns[to]}]
		if triangle && !(value > 0) {
			if back := values[[2]int{rows[to], columns[from]}]; back > 0 || math.IsNaN(back) {
				value = back
			}
		}
		return value, !math.IsNaN(value)
	}, nil
}

func fillsOneTriangle(m *format.Matrix) bool {
	above := slices.ContainsFunc(m.Entries, func(e format.Entry) bool { return e.Value > 0 && e.Row < e.Column })
	below := slices.ContainsFunc(m.Entries, func(e format.Entry) bool { return e.Value > 0 && e.Row > e.Column })
	return m.Rows > 2 && above != below
}

// placesIn returns where each agent stands among a file's names or, without any, its own place.
func placesIn(labels []string, file string, g *graph.Graph) ([]int, error) {
	index := make(map[string]int, len(labels))
	for i, label := range labels {
		index[label] = i
	}
	places := make([]int, g.Agents())
	for k, agent := range g.Names {
		place, known := index[agent]
		switch {
		case labels == nil:
			place = k
		case !known:
			return nil, format.Errorf(file, 0, "it does not name the agent %s, but %s", format.Quote(agent), format.List(labels))
		}
		places[k] = place
	}
	return places, nil
}
