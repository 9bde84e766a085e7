package format

import (
	"maps"
	"slices"
)

// Layout overrides what a [Table] would tell from a file's first rows. It is a section of scenarios, and flags of infer.
type Layout struct {
	Separator  string   `json:"separator,omitempty" enum:"comma,semicolon,tab,bar,blanks" doc:"what parts the cells"`
	Decimal    string   `json:"decimal,omitempty" enum:"point,comma" doc:"the decimal mark"`
	TitleLines *int     `json:"title_lines,omitempty" min:"0" doc:"how many lines stand above the table"`
	HeaderRows *int     `json:"header_rows,omitempty" min:"0" max:"8" doc:"how many rows name the columns"`
	NoComments bool     `json:"no_comments,omitempty" doc:"lines that start with # or % are rows too"`
	Transpose  bool     `json:"transpose,omitempty" doc:"swap the rows and the columns"`
	Sheet      string   `json:"sheet,omitempty" doc:"the sheet of a workbook that has several"`
	Arrays     []string `json:"arrays,omitempty" doc:"the arrays of an .npz file, which are put side by side"`
}

// blanks is the separator that stands for any run of spaces and tabs.
const blanks = ' '

var (
	separators   = map[string]rune{"comma": ',', "semicolon": ';', "tab": '\t', "bar": '|', "blanks": blanks}
	decimalMarks = map[string]byte{"point": '.', "comma": ','}
)

// HeaderRule says how to tell whether a table's first row names its columns.
type HeaderRule int

const (
	// GuessHeader takes words above numbers for a header, and also distinct
	// whole numbers above fractions, such as the ids of sensors.
	GuessHeader HeaderRule = iota
	// WordHeader is for matrices, whose first row may well be whole numbers.
	WordHeader
	// NeedHeader is like GuessHeader, but refuses a table without one.
	NeedHeader
	// NoHeader takes every row for data.
	NoHeader
)

// Options adapt a [Table] to one kind of file.
type Options struct {
	Layout
	Header HeaderRule
	// Ragged lets rows differ in length, as in an edge list, and keeps what is within brackets in one cell.
	Ragged bool
	// Missing are more ways to write a missing value, such as -999.
	Missing []string
	// Runs lets an array have a first axis of runs.
	Runs bool
}

// Separators lists the words that Layout.Separator takes.
func Separators() []string { return slices.Sorted(maps.Keys(separators)) }
