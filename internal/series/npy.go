package series

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/psimesh/psimesh/internal/format"
)

const (
	npyMagic       = "\x93NUMPY"
	maxHeaderBytes = 1 << 20
	maxColumns     = 1 << 16
	blockCells     = 1 << 16
)

// array is the layout of a .npy file: rows × columns, or runs × rows × columns,
// or a list of records with a field for each column.
type array struct {
	name       string
	start      int64 // of the data
	runs, rows int
	cells      []cell // of one row
	rowBytes   int
	fortran    bool
}

// cell is a number's type, and its place in a row.
type cell struct {
	offset, size int
	kind         byte
	order        binary.ByteOrder
}

var (
	plainType = regexp.MustCompile(`^\{\s*'descr':\s*'([^']*)'`)
	fieldType = regexp.MustCompile(`\(('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"),\s*'([^']*)'(\)|,)`)
	ending    = regexp.MustCompile(`'fortran_order':\s*(True|False),\s*'shape':\s*\(([\d\s,]*)\)\s*,?\s*\}\s*$`)
	number    = regexp.MustCompile(`^([<>|])(f[48]|[iu][1248]|b1)$`)
)

func openArray(r *bufio.Reader, at io.ReaderAt, name string) (*File, error) {
	a := &array{name: name, runs: 1}
	f := &File{Name: name, notes: func() []string { return nil }}
	header, err := a.readHeader(r)
	if err == nil {
		err = a.parse(header, f)
	}
	if err == nil && len(a.cells) == 0 {
		err = errors.New("the array has no columns")
	}
	if err == nil && a.fortran && at == nil {
		err = errors.New("an array in Fortran order cannot be read from a pipe; save it to a file")
	}
	if err != nil {
		return nil, format.Errorf(name, 0, "%w", err)
	}
	f.Numeric = slices.Repeat([]bool{true}, len(f.Columns))
	f.rows = func(s Selection, visit func([]float64) error) error { return a.read(r, at, s, visit) }
	return f, nil
}

func (a *array) readHeader(r io.Reader) (string, error) {
	var lead [len(npyMagic) + 2]byte
	var size [4]byte
	_, err := io.ReadFull(r, lead[:])
	version, sizeBytes := lead[len(npyMagic)], len(size)
	if version == 1 {
		sizeBytes = 2
	}
	if err == nil {
		_, err = io.ReadFull(r, size[:sizeBytes])
	}
	header := make([]byte, min(binary.LittleEndian.Uint32(size[:]), maxHeaderBytes))
	if err == nil {
		_, err = io.ReadFull(r, header)
	}
	if err != nil {
		return "", fmt.Errorf("the .npy header is cut short: %w", err)
	}
	a.start = int64(len(lead) + sizeBytes + len(header))
	if version >= 3 {
		return string(header), nil
	}
	text, err := charmap.ISO8859_1.NewDecoder().Bytes(header)
	return string(text), err
}

func (a *array) parse(header string, f *File) error {
	end := ending.FindStringSubmatch(header)
	if end == nil {
		return errors.New("the .npy header is damaged")
	}
	var shape []int
	for word := range strings.FieldsSeq(strings.ReplaceAll(end[2], ",", " ")) {
		size, err := strconv.ParseInt(word, 10, 32)
		if err != nil {
			return fmt.Errorf("the array's side of %s is too long", format.Quote(word))
		}
		shape = append(shape, int(size))
	}
	plain := plainType.FindStringSubmatch(header)
	switch {
	case plain == nil && len(shape) == 1:
		a.rows, f.Named = shape[0], true
		return a.parseFields(header, f)
	case plain == nil || len(shape) < 2 || len(shape) > 3:
		return fmt.Errorf("the array has the shape %v; save it as samples × series, or runs × samples × series", shape)
	case shape[len(shape)-1] > maxColumns:
		return fmt.Errorf("the array has %d columns; each series is a column, so it may need transposing", shape[len(shape)-1])
	case len(shape) == 3:
		a.runs, shape = shape[0], shape[1:]
	}
	a.rows, a.fortran = shape[0], end[1] == "True"
	if a.fortran && a.runs > 1 {
		return errors.New("an array of runs must be in C order; save numpy.ascontiguousarray of it")
	}
	for column := range shape[1] {
		if err := a.addCell(f, strconv.Itoa(column), plain[1]); err != nil {
			return err
		}
	}
	return nil
}

func (a *array) parseFields(header string, f *File) error {
	for _, field := range fieldType.FindAllStringSubmatch(header, -1) {
		// Python's escapes are Go's, but for the quotes and for \xNN, which is a character.
		inner := field[1][1 : len(field[1])-1]
		name, err := strconv.Unquote(`"` + strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `\"`, `"`, `\"`, `\x`, `\u00`).Replace(inner) + `"`)
		if err != nil || field[3] != ")" {
			return fmt.Errorf("the field %s is not one number; save a plain array", format.Quote(inner))
		}
		if err := a.addCell(f, name, field[2]); err != nil {
			return err
		}
	}
	return nil
}

func (a *array) addCell(f *File, name, dtype string) error {
	parts := number.FindStringSubmatch(dtype)
	if parts == nil {
		return fmt.Errorf("the array holds values of type %s; save it with astype(float)", format.Quote(dtype))
	}
	c := cell{offset: a.rowBytes, size: int(parts[2][1] - '0'), kind: parts[2][0], order: binary.LittleEndian}
	if parts[1] == ">" {
		c.order = binary.BigEndian
	}
	a.cells, f.Columns = append(a.cells, c), append(f.Columns, name)
	a.rowBytes += c.size
	return nil
}

func (a *array) read(r io.Reader, at io.ReaderAt, s Selection, visit func([]float64) error) error {
	run, columns := 0, s.columns()
	deliver := s.arrange(func(row []float64) error {
		row[1] += float64(run)
		return visit(row)
	})
	most := 1 + blockCells/len(a.cells)
	data, block := make([]byte, most*a.rowBytes), make([]float64, most*len(columns))
	for ; run < a.runs && a.rows > 0; run++ {
		for done := 0; done < a.rows; done += most {
			rows := min(most, a.rows-done)
			if err := a.fill(r, at, data[:rows*a.rowBytes], done); err != nil {
				return format.Errorf(a.name, 0, "the array ends before its %d rows do: %w", a.runs*a.rows, err)
			}
			for j, column := range columns {
				c := a.cells[column]
				offset, stride := c.offset, a.rowBytes
				if a.fortran {
					offset, stride = c.offset*rows, c.size
				}
				for i := range rows {
					block[i*len(columns)+j] = c.value(data[offset+i*stride:])
				}
			}
			if err := deliver(block[:rows*len(columns)]); err != nil {
				return err
			}
		}
	}
	return nil
}

// fill reads the rows after those that are done, in the file's own order.
func (a *array) fill(r io.Reader, at io.ReaderAt, data []byte, done int) error {
	if !a.fortran {
		_, err := io.ReadFull(r, data)
		return err
	}
	rows := len(data) / a.rowBytes
	for _, c := range a.cells {
		start := a.start + int64(c.offset)*int64(a.rows) + int64(done)*int64(c.size)
		if _, err := at.ReadAt(data[c.offset*rows:][:rows*c.size], start); err != nil {
			return err
		}
	}
	return nil
}

func (c cell) value(b []byte) float64 {
	var bits uint64
	switch c.size {
	case 1:
		bits = uint64(b[0])
	case 2:
		bits = uint64(c.order.Uint16(b))
	case 4:
		bits = uint64(c.order.Uint32(b))
	default:
		bits = c.order.Uint64(b)
	}
	switch unused := 64 - 8*c.size; {
	case c.kind == 'f' && c.size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	case c.kind == 'f':
		return math.Float64frombits(bits)
	case c.kind == 'i':
		return float64(int64(bits<<unused) >> unused)
	}
	return float64(bits)
}
