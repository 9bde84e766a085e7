package cost

import (
	"fmt"
	"math"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

const skip = "skip"

// Data names a labelled data set, and says how its rows are shared out.
type Data struct {
	File          section.File   `json:"file" doc:"a table, or a LIBSVM file"`
	Generate      *Generated     `json:"generate,omitempty" doc:"in place of a file, draws a data set from the seed"`
	Label         section.Name   `json:"label,omitempty" doc:"a table's column to predict; by default the one called label, y, target or class"`
	Features      []section.Name `json:"features,omitempty" doc:"a table's columns to predict from; by default all the others"`
	Categories    string         `json:"categories" enum:"all,drop-first,skip" doc:"a column of text gives a 0/1 feature for each of its categories, or for all but the first, or is left out"`
	Categorical   []section.Name `json:"categorical,omitempty" doc:"columns that hold categories, though they are numbers or have many values"`
	Missing       []section.Name `json:"missing,omitempty" doc:"codes that stand for a missing value, such as -999"`
	AgentColumn   section.Name   `json:"agent_column,omitempty" doc:"the column that says whose each row is; a feature that is empty in all of an agent's rows is not among its parameters"`
	Split         string         `json:"split,omitempty" enum:"even,dirichlet" doc:"without agent_column: deal the rows at random (the default), or skew each label's shares"`
	Alpha         float64        `json:"alpha,omitempty" min:"0.001" max:"1000000" doc:"for dirichlet: the smaller, the more skewed; 0.5 if not set"`
	Weigh         string         `json:"weigh,omitempty" enum:"equal,rows" doc:"whether agents count alike (the default), or by their rows, which seeks the fit to all rows pooled"`
	HeldOut       float64        `json:"held_out,omitempty" min:"0" max:"0.99" doc:"the share of rows that is kept from the agents, to score them on"`
	HeldOutFile   section.File   `json:"held_out_file,omitempty" doc:"or a second file to score them on"`
	Incomplete    string         `json:"incomplete_rows,omitempty" enum:"refuse,skip" doc:"what to do with rows that lack a value; refuse if not set"`
	Strangers     string         `json:"other_agents,omitempty" enum:"refuse,skip" doc:"what to do with rows whose agent is not in the graph; refuse if not set"`
	Layout        format.Layout  `json:"layout,omitzero" doc:"overrides what is told from a table's first rows"`
	HeldOutLayout *format.Layout `json:"held_out_layout,omitempty" doc:"that of held_out_file, if it differs"`
}

// Validate implements section.Validator.
func (d *Data) Validate() error {
	switch {
	case (d.File == "") == (d.Generate == nil):
		return section.Errorf("file", "give either a file or generate")
	case d.Generate != nil && (d.Label != "" || d.Features != nil || d.AgentColumn != "" || d.HeldOutFile != ""):
		return section.Errorf("generate", "label, features, agent_column and held_out_file need a file")
	case d.AgentColumn != "" && d.Split != "":
		return section.Errorf("split", "agent_column already says whose each row is; give only one of the two")
	case d.Alpha != 0 && d.Split != dirichletSplit:
		return section.Errorf("alpha", "it applies only to split: dirichlet")
	case d.HeldOut > 0 && d.HeldOutFile != "":
		return section.Errorf("held_out", "give either held_out or held_out_file")
	}
	return nil
}

// dataset is the rows of one or two files. A missing feature is NaN.
type dataset struct {
	*Data
	// classify says that a label is the number of its class, which may be a word.
	classify bool

	table  *table    // the rows, or else
	sparse []example // those of LIBSVM
	lines  []int32   // of each row
	owned  []int32   // each row's number among the owners
	// firstRows are from the first file, and the rest from the held-out one.
	firstRows int

	dim       int
	features  []string // nil for LIBSVM
	fromZero  bool     // whether LIBSVM indices start at 0
	classes   dictionary
	spellings map[string]float64 // of the classes
	owners    dictionary         // the names in the agent column
	values    int
	skipped   int // incomplete rows
	notes     []string
}

// noRow blames a file as a whole.
const noRow = -1

// row returns an example, which may be kept in buffer.
func (d *dataset) row(i int32, buffer *example) *example {
	if d.table == nil {
		return &d.sparse[i]
	}
	d.table.fill(buffer, i)
	return buffer
}

func (d *dataset) label(i int32) float64 {
	if d.table == nil {
		return d.sparse[i].label
	}
	return d.table.row(i)[0]
}

func (d *dataset) notef(note string, args ...any) {
	d.notes = append(d.notes, format.Printable(string(d.File))+": "+fmt.Sprintf(note, args...))
}

func (d *dataset) noteLookAlikes(what string, names []string) {
	if note := format.LookAlikes(what, names); note != "" {
		d.notef("%s", note)
	}
}

func (d *dataset) errorAt(row int32, message string, args ...any) error {
	if d.Generate != nil {
		return section.Errorf("generate", message, args...)
	}
	line := 0
	if row != noRow {
		line = int(d.lines[row])
	}
	if int(row) >= d.firstRows {
		return section.Within("held_out_file", format.Errorf(string(d.HeldOutFile), line, message, args...))
	}
	return section.Within("file", format.Errorf(string(d.File), line, message, args...))
}

func (d *dataset) read(files section.Files) error {
	d.spellings = map[string]float64{}
	if err := d.readFile(files, d.File, d.Layout); err != nil {
		return section.Within("file", err)
	}
	d.firstRows = len(d.lines)
	d.noteLookAlikes("classes", d.classes.words)
	if d.HeldOutFile != "" {
		if err := d.readHeldOut(files); err != nil {
			return section.Within("held_out_file", err)
		}
	}
	// The shards are large blocks, which cannot reuse the scattered garbage of reading.
	const manyValues = 1 << 22
	if d.values > manyValues {
		debug.FreeOSMemory()
	}
	if d.table == nil {
		d.closeUp()
		return nil
	}
	return section.Within("file", d.layOutFeatures())
}

func (d *dataset) readHeldOut(files section.Files) error {
	layout, known := d.Layout, len(d.classes.words)
	if d.HeldOutLayout != nil {
		layout = *d.HeldOutLayout
	}
	if err := d.readFile(files, d.HeldOutFile, layout); err != nil {
		return err
	}
	if strange := d.classes.words[known:]; len(strange) > 0 {
		return format.Errorf(string(d.HeldOutFile), 0, "it has classes that the training rows lack: %s, where those have %s; spell them alike in both files",
			format.List(strange), format.List(d.classes.words[:known]))
	}
	return nil
}

// libsvmMark is a label, or several, and then index:value; but not a date and then a time.
var libsvmMark = regexp.MustCompile(`(^|[\r\n])[ \t]*[-+]?[\w.]+([eE][-+]\d+)?(,\d+)*[ \t]+(qid:\d+[ \t]+)?\d+:[-+.\deE]+([ \t]+\d+:|[ \t]*([\r\n#]|$))`)

func (d *dataset) readFile(files section.Files, name section.File, layout format.Layout) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	in, err := format.Open(file, string(name))
	if err != nil {
		return err
	}
	before := len(d.lines)
	switch libsvm := in.IsText() && layout.Separator == "" && libsvmMark.MatchString(in.Opening()); {
	case before > 0 && libsvm != (d.table == nil):
		return format.Errorf(in.Name, 0, "one file is a table and the other LIBSVM; save both in one format")
	case libsvm:
		err = d.readLIBSVM(in)
	default:
		err = d.readTable(in, layout)
	}
	if err == nil && len(d.lines) == before {
		return format.Errorf(in.Name, 0, "the file has no rows of data")
	}
	return err
}

// class returns the number of the class in a cell, or NaN if it is missing.
func (d *dataset) class(t *format.Table, column int) float64 {
	name := t.Text(column)
	class, known := d.spellings[name]
	if known {
		return class
	}
	switch value, err := t.Parse(name); {
	case err != nil:
		class = float64(d.classes.number(name))
	case math.IsNaN(value):
		class = value
	default:
		class = float64(d.classes.number(className(value)))
	}
	d.spellings[strings.Clone(name)] = class
	return class
}

// count takes note of the table's current row, which holds so many numbers.
func (d *dataset) count(t *format.Table, numbers int) error {
	d.lines = append(d.lines, int32(t.Line()))
	d.values += numbers
	if d.values > MaxValues {
		return t.Errorf(-1, "the data set has more than the limit of %d numbers; use fewer rows", MaxValues)
	}
	return nil
}
