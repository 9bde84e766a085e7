package format

import "io"

// arrays are the rows of one array, or of several side by side.
type arrays struct {
	name  string
	parts []*array
	cells []arrayCell
	done  int // rows
}

type arrayCell struct {
	dtype
	in     *array
	offset int
}

func (t *Table) openArray(in *Input, options Options) error {
	a, err := readArray(in.Reader)
	if err == nil {
		err = a.start(options)
	}
	if err != nil {
		return Errorf(t.Name, 0, "%w", err)
	}
	t.addArray(a)
	t.Header = a.fields
	return nil
}

func (t *Table) addArray(a *array) {
	if t.arrays == nil {
		t.arrays = &arrays{name: t.Name}
	}
	t.arrays.parts = append(t.arrays.parts, a)
	for column, d := range a.types {
		t.arrays.cells = append(t.arrays.cells, arrayCell{dtype: d, in: a, offset: a.offsets[column]})
		t.numeric = append(t.numeric, !d.isText())
	}
	t.Columns += a.columns
}

func (s *arrays) next() error {
	if first := s.parts[0]; s.done == first.runs*first.rows {
		return s.finish()
	}
	for _, a := range s.parts {
		if err := a.read(s.done); err != nil {
			return Errorf(s.name, 0, "%w", err)
		}
	}
	s.done++
	return nil
}

// finish returns io.EOF if all arrays were whole.
func (s *arrays) finish() error {
	for _, a := range s.parts {
		if err := a.finish(); err != nil {
			return Errorf(s.name, 0, "%w", err)
		}
	}
	return io.EOF
}

func (s *arrays) text(column int) string {
	c := &s.cells[column]
	return c.text(c.in.row[c.offset:])
}

func (s *arrays) number(column int) float64 {
	c := &s.cells[column]
	return c.number(c.in.row[c.offset:])
}

// Shape returns how many runs an array has, and how many rows are in each. For text both are 0.
func (t *Table) Shape() (runs, rows int) {
	if t.arrays == nil {
		return 0, 0
	}
	return t.arrays.parts[0].runs, t.arrays.parts[0].rows
}
