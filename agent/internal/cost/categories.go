package cost

import (
	"fmt"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/num"
)

const (
	allLevels = "all"
	dropFirst = "drop-first"
	// maxLevels is the most that a column of text has if it is taken for categories unasked.
	maxLevels = 100
)

// category is a column that gives a 0/1 feature for each of its levels.
type category struct {
	asked   bool // the user named the column, so it is used whatever it holds
	levels  dictionary
	offsets []int // by level, of its feature among the column's, or −1
	unseen  int   // the held-out rows with a level that training lacks
}

// level numbers a cell, or returns −1. Only the training file adds levels.
func (c *category) level(cell string, training bool) int {
	n, known := c.levels.numbers[cell]
	switch {
	case known:
		return n
	case !training:
		c.unseen++
	case c.asked || len(c.levels.words) <= maxLevels:
		return c.levels.number(cell)
	}
	return -1
}

func (c *category) offset(level int) int {
	if level < 0 || c.offsets == nil {
		return -1
	}
	return c.offsets[level]
}

// usable is false for names and remarks, which seldom repeat, and for a column that says one thing.
func (c *category) usable(rows int) bool {
	levels := len(c.levels.words)
	filled := len(where(c.levels.words, func(word string) bool { return word != "" }))
	return c.asked || filled > 1 && levels <= maxLevels && 2*levels <= rows
}

// encode gives the levels their features, in alphabetical order, and returns those levels.
func (c *category) encode(leaveFirst bool) []string {
	order := num.UpTo(len(c.levels.words))
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(c.levels.words[a], c.levels.words[b]) })
	c.offsets = slices.Repeat([]int{-1}, len(order))
	if leaveFirst {
		order = order[1:]
	}
	for offset, level := range order {
		c.offsets[level] = offset
	}
	return pick(c.levels.words, order)
}

// layOutFeatures numbers the features, once all rows are read.
func (d *dataset) layOutFeatures() error {
	var encoded, unused []string
	d.features = []string{}
	for j := range d.table.columns {
		c := &d.table.columns[j]
		c.feature = len(d.features)
		switch {
		case c.category == nil:
			d.features = append(d.features, c.name)
		case !c.category.usable(d.firstRows):
			unused = append(unused, c.name)
		default:
			levels := c.category.encode(d.Categories == dropFirst)
			for _, level := range levels {
				d.features = append(d.features, c.name+"="+level)
			}
			encoded = append(encoded, fmt.Sprintf("%s gives %s", format.Quote(c.name), format.List(levels)))
			d.noteLookAlikes("categories", c.category.levels.words)
			if c.category.unseen > 0 {
				d.notef("in %s, %s has a category that training lacks, so all its features are 0", format.Count(c.category.unseen, "held-out row"), format.Quote(c.name))
			}
		}
	}
	d.dim = len(d.features)
	if encoded != nil {
		d.notef("categories became 0/1 features: %s", strings.Join(encoded, "; "))
	}
	if unused != nil && d.dim == 0 {
		return format.Errorf(string(d.File), 0, "no feature is left, since the text in %s does not look like categories; if it is, list those columns in categorical", format.List(unused))
	}
	if unused != nil {
		d.notef("columns of text with one value, or too many, are not features unless they are listed in categorical: %s", format.List(unused))
	}
	return nil
}
