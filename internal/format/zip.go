package format

import (
	"archive/zip"
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/proto/section"
)

// openZip reads a workbook, or an .npz file.
func (t *Table) openZip(in *Input, options Options) error {
	data, err := in.ReadAll()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return Errorf(t.Name, 0, "the workbook or archive is damaged; was it cut short? (%w)", err)
	}
	var names []string
	size := 0.0
	for _, file := range archive.File {
		size += float64(file.UncompressedSize64)
		if name, ok := strings.CutSuffix(file.Name, ".npy"); ok {
			names = append(names, name)
		}
	}
	has := func(suffix string) bool {
		return slices.ContainsFunc(archive.File, func(file *zip.File) bool { return strings.HasSuffix(file.Name, suffix) })
	}
	switch {
	case size > MaxFileBytes:
		return tooLarge(t.Name)
	case has("xl/workbook.xml"):
		return t.openWorkbook(data, options)
	case has("content.xml"):
		return Unread(t.Name, "an OpenDocument file", "save it as .xlsx or CSV")
	case has("/data.pkl"):
		return Unread(t.Name, "a PyTorch file", `in Python: numpy.save("data.npy", torch.load(FILE).numpy())`)
	case names == nil:
		return Unread(t.Name, "a zip archive", "unzip FILE")
	case slices.Contains(names, "format") && slices.Contains(names, "shape"):
		return Unread(t.Name, "a sparse matrix of SciPy", `in Python: scipy.io.mmwrite("data.mtx", scipy.sparse.load_npz(FILE))`)
	}
	for _, name := range options.Arrays {
		if !slices.Contains(names, name) {
			return Errorf(t.Name, 0, "%w", section.Unknown("array", name, names))
		}
	}
	return t.joinArrays(archive, names, options)
}

// joinArrays puts arrays side by side. Unless the user chose them, they must be at most one table, and lists as long as it.
func (t *Table) joinArrays(archive *zip.Reader, all []string, options Options) error {
	names := options.Arrays
	if names == nil {
		names = all
	}
	tables := 0
	for _, name := range names {
		a, err := startMember(archive, name, options)
		if err != nil {
			return Errorf(t.Name, 0, "in %s, of the arrays %s: %w", Quote(name), List(all), err)
		}
		t.addArray(a)
		if a.columns > 1 {
			tables++
		}
		guessed := options.Arrays == nil && len(names) > 1
		if first := t.arrays.parts[0]; a.rows != first.rows || a.runs != first.runs || guessed && (tables > 1 || options.Header == WordHeader) {
			return Errorf(t.Name, 0, "the arrays %s do not make one table; choose some with layout: {arrays: [NAMES]}, or --arrays", List(names))
		}
		t.Header = append(t.Header, a.columnNames(name, tables)...)
	}
	if only := t.arrays.parts[0]; len(names) == 1 {
		t.Header = only.fields
	}
	return nil
}

func startMember(archive *zip.Reader, name string, options Options) (*array, error) {
	file, err := archive.Open(name + ".npy") // in memory, so there is nothing to close
	if err != nil {
		return nil, err
	}
	a, err := readArray(bufio.NewReaderSize(file, readBytes))
	if err != nil {
		return nil, err
	}
	options.Transpose = options.Transpose && len(a.shape) > 1
	return a, a.start(options)
}

// columnNames are alike for x_train and x_test, so that one can be held out from the other.
func (a *array) columnNames(name string, tables int) []string {
	name = strings.TrimSuffix(strings.TrimSuffix(name, "_train"), "_test")
	if a.fields != nil {
		return a.fields
	}
	if a.columns == 1 {
		return []string{name}
	}
	names := make([]string, a.columns)
	for column := range names {
		names[column] = strconv.Itoa(column)
		if tables > 1 {
			names[column] = fmt.Sprint(name, " ", column)
		}
	}
	return names
}
