package cost

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

const skip = "skip"

// Data names a labelled data set, and says how its rows are shared out.
type Data struct {
	File        section.File   `json:"file" doc:"a table, or a LIBSVM file" required:"true"`
	Label       section.Name   `json:"label,omitempty" doc:"a table's column to predict; by default the one called label, y, target or class"`
	Features    []section.Name `json:"features,omitempty" doc:"a table's columns to predict from; by default all its other columns of numbers"`
	AgentColumn section.Name   `json:"agent_column,omitempty" doc:"the column that says whose each row is; a feature that is empty in all of an agent's rows is not among its parameters"`
	Split       string         `json:"split,omitempty" enum:"even,dirichlet" doc:"without agent_column: deal the rows at random (the default), or skew each label's shares"`
	Alpha       float64        `json:"alpha,omitempty" min:"0.001" max:"1000000" doc:"for dirichlet: the smaller, the more skewed; 0.5 if not set"`
	HeldOut     float64        `json:"held_out,omitempty" min:"0" max:"0.99" doc:"the share of rows that is kept from the agents, to score them on"`
	HeldOutFile section.File   `json:"held_out_file,omitempty" doc:"or a second file to score them on"`
	Incomplete  string         `json:"incomplete_rows,omitempty" enum:"refuse,skip" doc:"what to do with rows that lack a value; refuse if not set"`
	Strangers   string         `json:"other_agents,omitempty" enum:"refuse,skip" doc:"what to do with rows whose agent is not in the graph; refuse if not set"`
}

// Validate implements section.Validator.
func (d *Data) Validate() error {
	switch {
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

	records  []record
	dim      int
	features []string // nil for LIBSVM
	fromZero bool     // whether LIBSVM indices start at 0
	classes  dictionary
	owners   dictionary // the names in the agent column
	values   int
	skipped  int // incomplete rows
	notes    []string
}

type record struct {
	example
	owner, line int
	second      bool // from the held-out file
}

func (d *dataset) notef(note string, args ...any) {
	d.notes = append(d.notes, format.Printable(string(d.File))+": "+fmt.Sprintf(note, args...))
}

func (d *dataset) errorAt(r record, message string, args ...any) error {
	if r.second {
		return section.Within("held_out_file", format.Errorf(string(d.HeldOutFile), r.line, message, args...))
	}
	return section.Within("file", format.Errorf(string(d.File), r.line, message, args...))
}

func (d *dataset) read(files section.Files) error {
	if err := d.readFile(files, d.File); err != nil || d.HeldOutFile == "" {
		return section.Within("file", err)
	}
	first := len(d.records)
	err := d.readFile(files, d.HeldOutFile)
	for i := range d.records[first:] {
		d.records[first+i].second = true
	}
	return section.Within("held_out_file", err)
}

// libsvmMark is a label and then index:value, and not a date and then a time.
var libsvmMark = regexp.MustCompile(`(^|[\r\n])[ \t]*[-+]?[\w.]+[ \t]+(qid:\d+[ \t]+)?\d+:[-+.\deE]+([ \t]+\d+:|[ \t]*([\r\n#]|$))`)

func (d *dataset) readFile(files section.Files, name section.File) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	text := bufio.NewReader(format.Decode(file))
	opening, _ := text.Peek(text.Size()) // the reader meets any error again
	before, read := len(d.records), d.readTable
	if libsvm := libsvmMark.Match(opening); before > 0 && libsvm != (d.features == nil) {
		return format.Errorf(string(name), 0, "one file is a table and the other LIBSVM; save both in one format")
	} else if libsvm {
		read = d.readLIBSVM
	}
	if err := read(text, string(name)); err != nil || len(d.records) > before {
		return err
	}
	return format.Errorf(string(name), 0, "the file has no rows of data")
}

// add takes the table's current row, whose features are already in e.
func (d *dataset) add(t *format.Table, e example, labelColumn, agentColumn int) (err error) {
	r := record{line: t.Line(), example: example{indices: slices.Clone(e.indices), values: slices.Clone(e.values)}}
	if r.label, err = t.FloatOrNaN(labelColumn); d.classify && !math.IsNaN(r.label) {
		class := t.Text(labelColumn)
		if err == nil {
			class = className(r.label)
		}
		r.label, err = float64(d.classes.number(class)), nil
	}
	if agentColumn >= 0 {
		r.owner = d.owners.number(t.Label(agentColumn))
	}
	if d.values += len(e.values) + 2; d.values > MaxValues {
		return t.Errorf(-1, "the data set has more than the limit of %d numbers; use fewer rows", MaxValues)
	}
	d.records = append(d.records, r)
	return err
}

func (d *dataset) readTable(r io.Reader, name string) error {
	t, err := format.NewTable(r, name, format.Options{})
	if err != nil {
		return err
	}
	d.notes = append(d.notes, t.Notes...)
	label, agent, err := d.findRoles(t)
	if err != nil {
		return err
	}
	columns, err := d.findFeatures(t, label, agent)
	if err != nil {
		return err
	}
	var e example
	for t.Next() {
		e.indices, e.values = e.indices[:0], e.values[:0]
		for i, column := range columns {
			value, err := t.FloatOrNaN(column)
			if err != nil {
				return err
			}
			e.add(i, value)
		}
		if err := d.add(t, e, label, agent); err != nil {
			return err
		}
	}
	return t.Err()
}

// findRoles returns the columns of the label and the agent; the second may be −1.
func (d *dataset) findRoles(t *format.Table) (label, agent int, err error) {
	label, agent = t.Find("label", "y", "target", "class"), -1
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

func (d *dataset) findFeatures(t *format.Table, label, agent int) (columns []int, err error) {
	if d.features == nil && len(d.Features) == 0 {
		var unused []string
		for column, name := range t.Names() {
			switch {
			case column == label || column == agent:
			case t.Numeric(column) && name != "": // pandas leaves its index unnamed
				columns = append(columns, column)
			default:
				unused = append(unused, name)
			}
		}
		if len(unused) > 0 {
			d.notef("columns of text or without a name are not features: %s", format.List(unused))
		}
		d.features, d.dim = pick(t.Names(), columns), len(columns)
		return columns, nil
	}
	if d.features == nil {
		for _, name := range d.Features {
			d.features = append(d.features, string(name))
		}
	}
	columns, d.dim = make([]int, len(d.features)), len(d.features)
	for i, name := range d.features {
		if columns[i], err = t.Column(name); err != nil {
			return nil, err
		}
		if columns[i] == label {
			return nil, format.Errorf(t.Name, 0, "%s is the label, so take it out of features", format.Quote(name))
		}
	}
	return columns, nil
}
