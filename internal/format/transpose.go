package format

import (
	"bytes"
	"encoding/csv"
	"slices"
)

// maxTransposedCells bounds a table of text that is held in memory to be transposed.
const maxTransposedCells = 20_000_000

// transpose reads all rows, and starts again on their transpose.
func (t *Table) transpose(options Options, decimal byte) error {
	var rows []sampleRow
	width := 0
	t.ragged = true
	for t.Next() {
		rows = append(rows, sampleRow{cells: slices.Clone(t.cells)})
		width = max(width, t.Len())
		if len(rows)*width > maxTransposedCells {
			return t.Errorf(-1, "the limit for transposing is %d cells; save the table the other way round", maxTransposedCells)
		}
	}
	if t.Err() != nil {
		return t.Err()
	}
	var text bytes.Buffer
	out := csv.NewWriter(&text)
	for column := range width {
		_ = out.Write(sample(rows).column(column)) // a buffer takes all
	}
	out.Flush()
	options.Layout = Layout{Separator: "comma", Decimal: "point", TitleLines: new(0), HeaderRows: options.HeaderRows, NoComments: true}
	if decimal == ',' {
		options.Decimal = "comma"
	}
	*t = Table{Name: t.Name + " (transposed)", Notes: t.Notes, ragged: options.Ragged, codes: t.codes, codeValues: t.codeValues}
	return t.openText(&text, options)
}
