package format

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

const (
	npyMagic       = "\x93NUMPY"
	maxHeaderBytes = 1 << 20
	maxColumns     = 1 << 16
)

// array is a .npy file: rows, rows × columns or runs × rows × columns, or records with a field for each column.
// It is read by hand, since the libraries neither stream nor read records.
type array struct {
	r       *bufio.Reader
	shape   []int
	fortran bool
	fields  []string // or nil
	types   []dtype  // of each field, or else the one of all values

	runs, rows, columns int
	// The bytes from one run, row and column to the next.
	strides [3]int
	offsets []int  // of the columns in a row
	whole   []byte // the data, unless the rows lie one after another and are streamed
	row     []byte // starts with the current row
}

// dtype is the type of a value.
type dtype struct {
	kind  byte
	size  int
	order binary.ByteOrder
}

var (
	plainType    = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([^'"]*)['"]`)
	fieldType    = regexp.MustCompile(`\(('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"),\s*'([^']*)'(\)|,)`)
	fortranOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeTuple   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\sL,]*)\)`)
	knownType    = regexp.MustCompile(`^([<>|=]?)(f[48]|[iu][1248]|b1|[US][1-9]\d{0,2}|M8)(\[\w+\])?$`)
)

func readArray(r *bufio.Reader) (*array, error) {
	header, err := readArrayHeader(r)
	if err != nil {
		return nil, err
	}
	order, shape := fortranOrder.FindStringSubmatch(header), shapeTuple.FindStringSubmatch(header)
	if order == nil || shape == nil {
		return nil, errors.New("the .npy header is damaged")
	}
	a := &array{r: r, fortran: order[1] == "True"}
	for word := range strings.FieldsFuncSeq(shape[1], func(c rune) bool { return c < '0' || c > '9' }) {
		side, err := strconv.ParseInt(word, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("the array's side of %s is too long", Quote(word))
		}
		a.shape = append(a.shape, int(side))
	}
	if plain := plainType.FindStringSubmatch(header); plain != nil {
		return a, a.addType(plain[1])
	}
	for _, field := range fieldType.FindAllStringSubmatch(header, -1) {
		// Python's escapes are Go's, but for the quotes and for \xNN, which is a character.
		inner := field[1][1 : len(field[1])-1]
		name, err := strconv.Unquote(`"` + strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `\"`, `"`, `\"`, `\x`, `\u00`).Replace(inner) + `"`)
		if err != nil || field[3] != ")" {
			return nil, fmt.Errorf("the field %s is not one number; save a plain array", Quote(inner))
		}
		a.fields = append(a.fields, name)
		if err := a.addType(field[2]); err != nil {
			return nil, err
		}
	}
	if a.fields == nil || len(a.shape) != 1 {
		return nil, errors.New("the array is not a list of records; save a plain array")
	}
	return a, nil
}

func readArrayHeader(r io.Reader) (string, error) {
	errShort := errors.New("the .npy header is cut short")
	var lead [len(npyMagic) + 2]byte
	if _, err := io.ReadFull(r, lead[:]); err != nil {
		return "", errShort
	}
	var size [4]byte
	version, sizeBytes := lead[len(npyMagic)], len(size)
	if version == 1 {
		sizeBytes = 2
	}
	if _, err := io.ReadFull(r, size[:sizeBytes]); err != nil {
		return "", errShort
	}
	header := make([]byte, min(binary.LittleEndian.Uint32(size[:]), maxHeaderBytes))
	if _, err := io.ReadFull(r, header); err != nil {
		return "", errShort
	}
	if version >= 3 {
		return string(header), nil
	}
	return charmap.ISO8859_1.NewDecoder().String(string(header))
}

func (a *array) addType(name string) error {
	if name == "d" {
		name = "<f8"
	}
	parts := knownType.FindStringSubmatch(name)
	if parts == nil {
		return fmt.Errorf("the array holds values of type %s; save it with astype(float)", Quote(name))
	}
	size, _ := strconv.Atoi(parts[2][1:])
	d := dtype{kind: parts[2][0], size: size, order: binary.LittleEndian}
	if d.kind == 'U' {
		d.size *= 4
	}
	if parts[1] == ">" {
		d.order = binary.BigEndian
	}
	a.types = append(a.types, d)
	return nil
}

// start works out where the values lie.
func (a *array) start(options Options) error {
	var sides [3]int
	switch n := len(a.shape); {
	case n == 1:
		sides = [3]int{1, a.shape[0], 1}
	case n == 2:
		sides = [3]int{1, a.shape[0], a.shape[1]}
	case n == 3 && options.Runs:
		sides = [3]int(a.shape)
	case options.Runs:
		return fmt.Errorf("the array has the shape %v; save it as samples × series, or runs × samples × series", a.shape)
	default:
		return fmt.Errorf("the array has the shape %v; save it as rows × columns, such as a.reshape(len(a), -1)", a.shape)
	}
	size := 0
	for _, d := range a.types {
		a.offsets = append(a.offsets, size)
		size += d.size
	}
	total := float64(size) * float64(sides[0]) * float64(sides[1]) * float64(sides[2])
	a.strides = [3]int{size * sides[1] * sides[2], size * sides[2], size}
	if a.fortran {
		a.strides = [3]int{size, size * sides[0], size * sides[0] * sides[1]}
	}
	if options.Transpose {
		if a.fields != nil {
			return errors.New("an array of records cannot be transposed")
		}
		sides[1], sides[2] = sides[2], sides[1]
		a.strides[1], a.strides[2] = a.strides[2], a.strides[1]
	}
	a.runs = sides[0]
	a.rows = sides[1]
	a.columns = max(sides[2], len(a.fields))
	switch {
	case a.columns == 0 || a.runs == 0:
		return errors.New("the array is empty")
	case a.columns > maxColumns:
		return fmt.Errorf("the array has %d columns, and the limit is %d; it may need transposing", a.columns, maxColumns)
	case a.fields == nil:
		for column := 1; column < a.columns; column++ {
			a.offsets = append(a.offsets, column*a.strides[2])
			a.types = append(a.types, a.types[0])
		}
	}
	if !a.fortran && !options.Transpose {
		a.row = make([]byte, a.strides[1])
		return nil
	}
	if total > 2*MaxFileBytes {
		return fmt.Errorf("the limit for an array that is transposed or in Fortran order is %d MiB; save numpy.ascontiguousarray of it", 2*MaxFileBytes>>20)
	}
	var err error
	if a.whole, err = io.ReadAll(io.LimitReader(a.r, int64(total))); err != nil || len(a.whole) < int(total) {
		return a.readError(err)
	}
	return nil
}

// readError explains data that ended too soon, with or without an error.
func (a *array) readError(err error) error {
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("cannot read the array: %w", err)
	}
	return fmt.Errorf("the array ends before its %d rows do; was it cut short?", a.runs*a.rows)
}

// read moves to a row, which must be the next.
func (a *array) read(row int) error {
	if a.whole != nil {
		a.row = a.whole[row/a.rows*a.strides[0]+row%a.rows*a.strides[1]:]
	} else if _, err := io.ReadFull(a.r, a.row); err != nil {
		return a.readError(err)
	}
	return nil
}

// finish reads past the last row, since zip and gzip check their sums only at the end.
func (a *array) finish() error {
	if _, err := io.Copy(io.Discard, a.r); err != nil {
		return fmt.Errorf("the file is damaged: %w", err)
	}
	return nil
}

func (d dtype) isText() bool { return d.kind == 'U' || d.kind == 'S' }

func (d dtype) text(b []byte) string {
	switch d.kind {
	case 'S':
		return strings.ToValidUTF8(strings.TrimRight(string(b[:d.size]), "\x00"), "?")
	case 'U':
		runes := make([]rune, d.size/4)
		_, _ = binary.Decode(b, d.order, runes) // b is long enough
		return strings.TrimRight(string(runes), "\x00")
	}
	return strconv.FormatFloat(d.number(b), 'f', -1, 64)
}

func (d dtype) number(b []byte) float64 {
	var bits uint64
	switch d.size {
	case 1:
		bits = uint64(b[0])
	case 2:
		bits = uint64(d.order.Uint16(b))
	case 4:
		bits = uint64(d.order.Uint32(b))
	default:
		bits = d.order.Uint64(b)
	}
	switch unused := 64 - 8*d.size; {
	case d.kind == 'f' && d.size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	case d.kind == 'f':
		return math.Float64frombits(bits)
	case d.kind == 'i' || d.kind == 'M':
		return float64(int64(bits<<unused) >> unused)
	}
	return float64(bits)
}
