package graph

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

const (
	earthRadiusKM = 6371.0088
	// maxListedUnplaced is long, since users will want to look each one up.
	maxListedUnplaced = 100
)

// Coordinates links places that are listed in a table.
type Coordinates struct {
	File       section.File   `json:"file" doc:"a table with the columns lat and lon in degrees, or x, y and perhaps z" required:"true"`
	NameColumn section.Name   `json:"name_column,omitempty" doc:"the column that names the agents; by default one called id or name, or else the first"`
	Columns    []section.Name `json:"columns,omitempty" doc:"the two or three columns of x, y and z, where their headings do not tell"`
	Degrees    bool           `json:"degrees,omitempty" doc:"the columns are the longitude and the latitude"`
	Layout     format.Layout  `json:"layout,omitzero" doc:"overrides what is told from the table's first rows"`
	Neighbours int            `json:"neighbours,omitempty" doc:"link each agent to so many of its nearest; links go both ways, so some get more" min:"1"`
	Radius     float64        `json:"radius,omitempty" doc:"or link all within this distance, in km for lat and lon" above:"0"`
	Trim
	Sampling
}

// Validate implements section.Validator.
func (c *Coordinates) Validate() error {
	if (c.Neighbours > 0) == (c.Radius > 0) {
		return errors.New("give either neighbours or radius")
	}
	if n := len(c.Columns); n == 1 || n > 3 || c.Degrees && n != 2 {
		return section.Errorf("columns", "want two or three columns, and with degrees the longitude and then the latitude")
	}
	return nil
}

// Build implements Source.
func (c *Coordinates) Build(setting Setting) (*Graph, error) {
	places, spherical, err := c.read(setting)
	if err != nil {
		return nil, section.Within("file", err)
	}
	points, radius := places.Positions, c.Radius
	if spherical {
		points, radius = onUnitSphere(points), 2*math.Sin(min(radius/earthRadiusKM, math.Pi)/2)
	}
	var links []Link
	if count := min(c.Neighbours, len(points)); count > 0 {
		if err := checkSize(len(points), float64(len(points)*count)); err != nil {
			return nil, section.Within("neighbours", err)
		}
		links = newKDTree(points).linksToNearest(count)
	} else {
		links = newKDTree(points).linksWithin(radius, MaxLinks)
		if len(links) > MaxLinks {
			return nil, section.Errorf("radius", "this gives more than the limit of %d links; shorten it", MaxLinks)
		}
	}
	g := New(places.Names, links, false)
	g.Positions, g.Notes = places.Positions, places.Notes
	g.Spherical = spherical
	return g, nil
}

// Distance returns how far apart two agents' Positions are. On the Earth that is in km, along a great circle.
func (g *Graph) Distance(k, l int) float64 {
	if !g.Spherical {
		return floats.Distance(g.Positions[k], g.Positions[l], 2)
	}
	ends := onUnitSphere([][]float64{g.Positions[k], g.Positions[l]})
	return 2 * earthRadiusKM * math.Asin(min(floats.Distance(ends[0], ends[1], 2)/2, 1))
}

// read returns the places as a graph without links.
func (c *Coordinates) read(setting Setting) (places *Graph, spherical bool, err error) {
	file, err := setting.Files.Open(c.File)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	t, err := format.NewTable(file, string(c.File), format.Options{Layout: c.Layout, Header: c.headerRule()})
	if err != nil {
		return nil, false, err
	}
	axes, spherical, err := c.findAxes(t)
	if err != nil {
		return nil, false, err
	}
	nameColumn, err := c.findNames(t, axes)
	if err != nil {
		return nil, false, err
	}
	var listed builder
	for t.Next() {
		name := strconv.Itoa(len(listed.names))
		if nameColumn >= 0 {
			name = t.Label(nameColumn)
		}
		position, err := readPosition(t, axes, spherical)
		if err != nil {
			return nil, false, err
		}
		if err := listed.declare(name, position); err != nil {
			return nil, false, t.Errorf(nameColumn, "%w", err)
		}
	}
	if t.Err() != nil {
		return nil, false, t.Err()
	}
	if len(listed.names) == 0 {
		return nil, false, format.Errorf(t.Name, 0, "the table has no rows")
	}
	places, err = listed.placed(t.Name, setting.Measured)
	if err == nil {
		places.Notes = append(t.Notes, places.Notes...)
	}
	return places, spherical, err
}

// placed keeps the agents that have a position and, if any are measured, are among those.
func (d *builder) placed(file string, measured []string) (*Graph, error) {
	if measured == nil {
		measured = d.names
	}
	var kept builder
	var unplaced []string
	wanted := make([]bool, len(d.names))
	for _, name := range measured {
		if k, listed := d.places[name]; listed && d.positions[k] != nil {
			wanted[k] = true
		} else {
			unplaced = append(unplaced, name)
		}
	}
	for k, name := range d.names {
		if wanted[k] {
			kept.names = append(kept.names, name)
			kept.positions = append(kept.positions, d.positions[k])
		}
	}
	if len(kept.names) == 0 {
		return nil, format.Errorf(file, 0, "no agent has coordinates; the file names [%s], and the task [%s]", format.List(d.names), format.List(measured))
	}
	g := kept.graph()
	if len(unplaced) > 0 {
		g.notef("%s has no coordinates for %s, so the graph leaves out %s",
			format.Printable(file), format.Count(len(unplaced), "agent"), format.ListUpTo(maxListedUnplaced, unplaced))
	}
	return g, nil
}

func (c *Coordinates) headerRule() format.HeaderRule {
	switch {
	case c.Columns == nil:
		return format.NeedHeader
	case isInteger(string(c.Columns[0])):
		return format.WordHeader
	}
	return format.GuessHeader
}

func (c *Coordinates) findAxes(t *format.Table) (axes []int, spherical bool, err error) {
	for _, name := range c.Columns {
		column, err := t.Column(string(name))
		if err != nil {
			return nil, false, err
		}
		axes = append(axes, column)
	}
	if axes != nil {
		return axes, c.Degrees, nil
	}
	exact := t.Find
	within := func(words ...string) int { return findWord(t.Header, words) }
	for i, find := range []func(...string) int{exact, within} {
		axes = []int{find("lon", "longitude", "long", "lng"), find("lat", "latitude")}
		spherical = !slices.Contains(axes, -1)
		if !spherical {
			axes = []int{find("x", "easting"), find("y", "northing")}
			if z := find("z"); z >= 0 {
				axes = append(axes, z)
			}
		}
		if slices.Contains(axes, -1) {
			continue
		}
		if i > 0 {
			t.Notef("took the coordinates from %s", format.List(headingsOf(t, axes)))
		}
		return axes, spherical, nil
	}
	return nil, false, format.Errorf(t.Name, 0, "want the columns lat and lon, or x and y, but found %s; name them with columns: [X, Y]", format.List(t.Header))
}

// headingWord splits x_location, Latitude (deg) and posX into their words.
var headingWord = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`)

// findWord returns the one column whose heading has one of the words, or −1.
func findWord(header, words []string) int {
	found := -1
	for column, heading := range header {
		if !slices.ContainsFunc(headingWord.FindAllString(heading, -1), func(word string) bool { return slices.Contains(words, strings.ToLower(word)) }) {
			continue
		}
		if found >= 0 {
			return -1
		}
		found = column
	}
	return found
}

func headingsOf(t *format.Table, columns []int) (headings []string) {
	for _, column := range columns {
		headings = append(headings, t.Header[column])
	}
	return headings
}

// findNames returns −1 if the agents are to be numbered.
func (c *Coordinates) findNames(t *format.Table, axes []int) (int, error) {
	if c.NameColumn != "" {
		return t.Column(string(c.NameColumn))
	}
	if column := t.Find("id", "agent", "node", "station", "sensor", "name"); column >= 0 || slices.Contains(axes, 0) {
		return column, nil
	}
	return 0, nil
}

// readPosition returns nil if a coordinate is missing.
func readPosition(t *format.Table, axes []int, spherical bool) ([]float64, error) {
	position := make([]float64, len(axes))
	var err error
	for i, column := range axes {
		var cellErr error
		position[i], cellErr = t.FloatOrNaN(column)
		if limit := [...]float64{360, 90, 0}[i]; spherical && math.Abs(position[i]) > limit {
			cellErr = t.Errorf(column, "%g is beyond ±%g; want decimal degrees", position[i], limit)
		}
		err = cmp.Or(err, cellErr)
	}
	if slices.ContainsFunc(position, math.IsNaN) {
		return nil, err
	}
	return position, err
}

// onUnitSphere turns longitudes and latitudes into points whose straight
// distances rank like those along the ground.
func onUnitSphere(positions [][]float64) [][]float64 {
	points := make([][]float64, len(positions))
	for k, p := range positions {
		sinLon, cosLon := math.Sincos(p[0] * math.Pi / 180)
		sinLat, cosLat := math.Sincos(p[1] * math.Pi / 180)
		points[k] = []float64{cosLat * cosLon, cosLat * sinLon, sinLat}
	}
	return points
}
