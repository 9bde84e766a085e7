package graph

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// Headings of an edge list, in lower case and without blanks, _ and -.
var (
	fromHeading = regexp.MustCompile(`^(from|source|src|origin|sender|cause|regulator|tf|parent|u|i|start|tail)(node|vertex|gene|agent)?(id|name)?$`)
	toHeading   = regexp.MustCompile(`^(to|target|tgt|dst|dest|destination|receiver|effect|child|v|j|end|head)(node|vertex|gene|agent)?(id|name)?$`)
	// pairedHeading is the first of two such as gene1 and gene2.
	pairedHeading = regexp.MustCompile(`^(node|id|agent|vertex|gene|protein|user|name|interactor|v)(?:1|a)$`)
	weightHeading = regexp.MustCompile(`^((edge|link)?weights?|w)$`)
	flagHeading   = regexp.MustCompile(`^((is|has)?(link|linked|edge|true|connected|present)|flag|exists?|label|truth|gold)$`)
	// otherHeading is of numbers that are not the strength of a link, and may be 0 where there is one.
	otherHeading = regexp.MustCompile(`^(id|key|index|unnamed:0|type|kind|class|layer|year|day|t|km|ms|cost|length|directed)?$|time|date|delay|lag|latency|dist|id$`)
)

// edgeColumns says where an edge list keeps what. A column that it lacks is −1.
type edgeColumns struct {
	from, to, weight, flag int
	weightNamed            bool // by its heading or by the user
	header                 []string
	headerRows             int
	notes                  []string
}

func (f *File) findEdgeColumns(t *format.Table) (edgeColumns, error) {
	const sampleRows = 1000
	var rows edgeSample
	numbered := false // the file starts with 0,1, as it does where pandas has no names for the columns
	for len(rows) < sampleRows && t.Next() {
		row := make([]string, plainCells(t))
		for i := range row {
			row[i] = t.Label(i)
		}
		if t.Line() == 1 {
			numbered = t.Text(1) == "1" && slices.Equal(row, Numbered(t.Len())) && !t.BlankSeparated()
		}
		rows = append(rows, row)
	}
	c := edgeColumns{to: 1, weight: -1, flag: -1, header: t.Header}
	if len(rows) == 0 {
		return c, t.Err()
	}
	if f.Layout.HeaderRows != nil {
		c.headerRows = min(*f.Layout.HeaderRows, len(rows))
	} else if len(rows) > 2 && usualEnds(rows[1]) != nil && rows[1:].startsWithHeader() {
		c.headerRows = 2
		c.notef("took %s for a title", format.List(rows[0]))
	} else if c.header == nil && (rows.startsWithHeader() || f.Ends != nil && !isInteger(string(f.Ends[0]))) {
		c.headerRows = 1
	} else if numbered && len(rows) > 1 && !rows.repeatsFirstLink(f.Directed != nil && *f.Directed) {
		// Most lists without a header begin so, which is why it is not refused.
		c.notef("took line 1, %s, for a link; if it is the header that pandas gives columns without names, set layout: {header_rows: 1}", format.Quote(strings.Join(rows[0], ",")))
	}
	if c.headerRows > 0 {
		c.header = rows[c.headerRows-1]
		rows = rows[c.headerRows:]
		// R writes no heading above the rows' numbers.
		if rows.countsRows() && rows.lacksCorner(c.header) {
			c.header = slices.Insert(c.header, 0, "")
		}
	}
	if err := c.findEnds(f, rows, t.BlankSeparated()); err != nil {
		return c, f.errorf(0, "%w", err)
	}
	if err := c.findWeight(f, rows); err != nil {
		return c, f.errorf(0, "%w", err)
	}
	var unused []string
	for _, column := range c.others(rows) {
		unused = append(unused, c.name(column))
	}
	if unused != nil {
		c.notef("left out %s", strings.Join(unused[:min(len(unused), 2*maxBareColumns)], ", "))
	}
	return c, nil
}

func normaliseHeading(heading string) string {
	return strings.NewReplacer("_", "", " ", "", "-", "").Replace(strings.ToLower(heading))
}

// usualEnds returns the two columns that have the usual headings, or nil.
func usualEnds(header []string) []int {
	headings := make([]string, len(header))
	for i, heading := range header {
		headings[i] = normaliseHeading(heading)
	}
	ends := []int{slices.IndexFunc(headings, fromHeading.MatchString), slices.IndexFunc(headings, toHeading.MatchString)}
	// Beside from and to, start and end are times.
	for _, pair := range [][2]string{{"from", "to"}, {"source", "target"}} {
		if exact := []int{slices.Index(headings, pair[0]), slices.Index(headings, pair[1])}; !slices.Contains(exact, -1) {
			return exact
		}
	}
	if first := slices.IndexFunc(headings, pairedHeading.MatchString); first >= 0 {
		stem := pairedHeading.FindStringSubmatch(headings[first])[1]
		if second := max(slices.Index(headings, stem+"2"), slices.Index(headings, stem+"b")); second >= 0 {
			return []int{first, second}
		}
	}
	if slices.Contains(ends, -1) {
		return nil
	}
	return ends
}

func (c *edgeColumns) findEnds(f *File, rows edgeSample, blanks bool) (err error) {
	if f.Ends != nil {
		if c.from, err = c.find(f.Ends[0]); err == nil {
			c.to, err = c.find(f.Ends[1])
		}
		return err
	}
	if ends := usualEnds(c.header); ends != nil {
		c.from, c.to = ends[0], ends[1]
		return nil
	}
	if len(c.header) > 2 && slices.Contains([]string{"", "index", "unnamed:0", "id"}, normaliseHeading(c.header[0])) && rows.distinct(0) == len(rows) {
		c.from, c.to = 1, 2
	}
	if c.header == nil && f.Weight == "" && rows.mayStartWithIndex() {
		if rows.numeric(1) {
			return errors.New("the first column may number the rows, or the third may hold weights; head the columns id,from,to or from,to,weight, or set ends: [1, 2] or [0, 1]")
		}
		c.from, c.to = 1, 2
	}
	if err := c.checkThirdColumn(rows, blanks); err != nil {
		return err
	}
	if c.header != nil && f.Layout.HeaderRows == nil {
		c.notef("took the first row for headings, and the agents from %s and %s", c.name(c.from), c.name(c.to))
	}
	return nil
}

// checkThirdColumn tells a b kind from a kind b, and both from a name that blanks have cut in two.
func (c *edgeColumns) checkThirdColumn(rows edgeSample, blanks bool) error {
	const advice = "name the two columns of agents, as in ends: [0, 1], or head them from and to"
	first, second, third := c.from, c.to, c.to+1
	words := slices.ContainsFunc(rows.column(third), func(cell string) bool { return !format.IsNumber(cell) && !format.IsMissing(cell) })
	uneven := len(rows.column(third)) < len(rows.column(second))
	middleIsKind := !uneven && !rows.numeric(second) && !rows.overlap(first, second) && !rows.overlap(second, third) && rows.overlap(first, third)
	allCut := blanks && rows.overlap(second, third+1) // as in New York San Jose
	switch {
	case middleIsKind && !allCut && (words || 2*rows.distinct(second) <= rows.distinct(third)):
		c.to = third
		c.notef("took %s for the kind of link, and the agents from either side of it", c.name(second))
	case !words && uneven && c.header == nil && rows.listsNeighbours():
		return errors.New("the third number in a row may be a weight, or a second neighbour; set format: adjlist, or ends: [0, 1] for weights")
	case !words || rows.numeric(first) && rows.numeric(second):
	case blanks && (rows.overlap(first, third) || rows.overlap(second, third) || uneven):
		at := slices.IndexFunc(rows, func(row []string) bool { return len(row) > third })
		return fmt.Errorf(`%s may hold names with blanks, or more than two agents; put such names in "quotes" or part them with commas, or set format: adjlist, or ends: [0, 1]`,
			format.Quote(strings.Join(rows[at], " ")))
	case !rows.overlap(first, second) && rows.distinct(second) < rows.distinct(third):
		return fmt.Errorf("the links may end in %s or in %s; %s", c.name(second), c.name(third), advice)
	}
	return nil
}

func (c *edgeColumns) findWeight(f *File, rows edgeSample) error {
	switch {
	case f.Weight == noWeight:
		return nil
	case f.Weight != "":
		column, err := c.find(f.Weight)
		if err == nil {
			c.weight = column
			c.weightNamed = true
		}
		// The name may be that of an attribute, and a list need not have the usual column.
		if c.header == nil || f.Weight == usualWeight {
			return nil
		}
		return err
	}
	var unknown []int
	for _, column := range c.others(rows) {
		heading := "?"
		if column < len(c.header) {
			heading = normaliseHeading(c.header[column])
		}
		switch {
		case weightHeading.MatchString(heading):
			c.weight = column
			c.weightNamed = true
		case otherHeading.MatchString(heading):
		case rows.holdsOnly(column, "yes", "no") && (c.header == nil || flagHeading.MatchString(heading)):
			c.flag = column
		case !rows.numeric(column):
		case column == 0 && c.header == nil && rows.countsRows():
		case flagHeading.MatchString(heading) && rows.flags(column):
			c.flag = column
		default:
			unknown = append(unknown, column)
		}
	}
	if c.weight >= 0 || unknown == nil || c.header == nil && len(unknown) > maxBareColumns-2 {
		return nil
	}
	for _, column := range unknown[1:] {
		if c.flag < 0 && rows.flags(column) && slices.Contains(rows.column(column), "0") {
			return fmt.Errorf("%s may flag which rows are links, and %s may hold their weights; head the one that counts weight, or name it with the key weight, which may be none",
				c.name(column), c.name(unknown[0]))
		}
	}
	c.weight = unknown[0]
	return nil
}

// others lists the columns that have no use yet.
func (c *edgeColumns) others(rows edgeSample) (columns []int) {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	for column := range width {
		if !slices.Contains([]int{c.from, c.to, c.weight, c.flag}, column) {
			columns = append(columns, column)
		}
	}
	return columns
}

func (c *edgeColumns) find(name section.Name) (int, error) {
	if column := slices.IndexFunc(c.header, func(heading string) bool { return strings.EqualFold(heading, string(name)) }); column >= 0 {
		return column, nil
	}
	if column, err := strconv.Atoi(string(name)); err == nil && column >= 0 {
		return column, nil
	}
	return 0, section.Unknown("column", string(name), c.header)
}

func (c *edgeColumns) name(column int) string {
	if column < len(c.header) && c.header[column] != "" {
		return "the column " + format.Quote(c.header[column])
	}
	return fmt.Sprint("column ", column+1)
}

func (c *edgeColumns) notef(note string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(note, args...))
}
