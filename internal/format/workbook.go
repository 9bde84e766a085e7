package format

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/psimesh/psimesh/proto/section"
)

// openWorkbook reads one sheet as if it had been saved as CSV, so that a row's number is its line.
func (t *Table) openWorkbook(data []byte, options Options) error {
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: MaxFileBytes, UnzipXMLSizeLimit: MaxFileBytes})
	if err != nil {
		return Errorf(t.Name, 0, "cannot read the workbook: %w", err)
	}
	defer book.Close() //nolint:errcheck // only read
	names := book.GetSheetList()
	if options.Sheet != "" {
		if !slices.Contains(names, options.Sheet) {
			return Errorf(t.Name, 0, "%w", section.Unknown("sheet", options.Sheet, names))
		}
		names = []string{options.Sheet}
	}
	var filled, tables []string
	sheets := map[string][]byte{}
	for _, name := range names {
		sheet, err := sheetText(book, name)
		if err != nil {
			return Errorf(t.Name, 0, "cannot read the sheet %s: %w", Quote(name), err)
		}
		sheets[name] = sheet
		if len(bytes.Trim(sheet, ",\n")) > 0 {
			filled = append(filled, name)
		}
		if isTable(sheet) {
			tables = append(tables, name)
		}
	}
	if len(filled) > 1 && len(tables) == 1 {
		t.Notef("of the sheets %s, only %s holds a table, and was read", List(filled), Quote(tables[0]))
		filled = tables
	}
	if len(filled) == 0 {
		return Errorf(t.Name, 0, "the workbook is empty")
	}
	if len(filled) > 1 {
		return Errorf(t.Name, 0, "the workbook has the sheets %s; choose one with layout: {sheet: NAME}, or --sheet", List(filled))
	}
	options.Separator = "comma"
	return t.openText(bytes.NewReader(sheets[filled[0]]), options)
}

// isTable is false for a sheet of remarks, which has hardly a row with two cells.
func isTable(sheet []byte) bool {
	s := opening{lines: lines{held: bytes.SplitN(sheet, []byte("\n"), 2*sampleRows)}}.sample(',')
	return count(s, func(row sampleRow) bool { return row.filled() > 1 }) > 1
}

// shownAsDate matches what a date's or a time's number format makes of a number.
var shownAsDate = regexp.MustCompile(`\d[-/:]\d|\d\.\d+\.\d|(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec`)

// sheetText gives numbers in full and not as they are shown, and dates in ISO form.
func sheetText(book *excelize.File, sheet string) ([]byte, error) {
	stored, storedErr := book.GetRows(sheet, excelize.Options{RawCellValue: true})
	shown, shownErr := book.GetRows(sheet)
	properties, propertiesErr := book.GetWorkbookProps()
	if err := cmp.Or(storedErr, shownErr, propertiesErr); err != nil {
		return nil, err
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904
	// The table need not start in the first column.
	margin, width := excelize.MaxColumns, 0
	for _, row := range stored {
		if first := slices.IndexFunc(row, func(cell string) bool { return cell != "" }); first >= 0 {
			margin = min(margin, first)
			width = max(width, len(row))
		}
	}
	if len(stored)*width > MaxMatrixEntries {
		return nil, errors.New("it has more cells than the limit")
	}
	var text bytes.Buffer
	out := csv.NewWriter(&text)
	for i, row := range stored {
		cells := make([]string, max(width, margin))
		copy(cells, row)
		for j, cell := range cells {
			serial, err := strconv.ParseFloat(cell, 64)
			if err == nil && i < len(shown) && j < len(shown[i]) && shown[i][j] != cell && shownAsDate.MatchString(shown[i][j]) {
				cells[j] = cmp.Or(serialDate(serial, from1904), shown[i][j])
			}
		}
		_ = out.Write(cells[margin:]) // a buffer takes all
	}
	out.Flush()
	return text.Bytes(), nil
}

func serialDate(serial float64, from1904 bool) string {
	date, err := excelize.ExcelDateToTime(serial, from1904)
	if err != nil {
		return ""
	}
	if serial < 1 {
		return date.Round(time.Millisecond).Format("15:04:05.999")
	}
	return strings.TrimSuffix(date.Round(time.Millisecond).Format("2006-01-02 15:04:05.999"), " 00:00:00")
}
