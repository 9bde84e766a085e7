package format

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

// contents is a table's header, rows and notes, or else its error.
func contents(text string, layout Layout) string {
	table, err := NewTable(strings.NewReader(text), "t", Options{Layout: layout})
	if err != nil {
		return err.Error()
	}
	out := strings.Join(table.Header, ",")
	for table.Next() {
		out += "|"
		for column := range table.Len() {
			out += table.Text(column) + " "
		}
	}
	return fmt.Sprint(out, table.Notes, table.Err())
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func npy(header string, values ...float64) string {
	data, _ := binary.Append(fmt.Appendf(nil, "%s\x01\x00%c\x00%s", npyMagic, len(header), header), binary.LittleEndian, values)
	return string(data)
}

func zipped(namesAndContents ...string) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for i := 0; i < len(namesAndContents); i += 2 {
		file, _ := w.Create(namesAndContents[i])
		_, _ = file.Write([]byte(namesAndContents[i+1]))
	}
	_ = w.Close()
	return packed.String()
}

func workbook(t *testing.T, second ...[]any) string {
	book := excelize.NewFile()
	rounded, _ := book.NewStyle(&excelize.Style{NumFmt: 1})
	_ = book.SetSheetRow("Sheet1", "B2", &[]any{"day", "x"})
	_ = book.SetSheetRow("Sheet1", "B3", &[]any{time.Date(2024, 2, 1, 6, 30, 0, 0, time.UTC), 1.25})
	_ = book.SetCellStyle("Sheet1", "C3", "C3", rounded)
	_, _ = book.NewSheet("More")
	for i, row := range second {
		_ = book.SetSheetRow("More", fmt.Sprint("A", i+1), &row)
	}
	data, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func TestContainers(t *testing.T) {
	const text, rows = "a,b\n1,2\n3,4\n", "|1 2 |3 4 ["
	square := npy("{'shape': (2, 2), 'fortran_order': False, 'descr': '<f8'}", 1, 2, 3, 4)
	list := npy("{'descr': '<f8', 'fortran_order': False, 'shape': (2,), }", 7, 8)
	twoTables := workbook(t, []any{"a", "b"}, []any{1, 2}, []any{3, 4})
	for _, c := range []struct {
		text   string
		layout Layout
		want   string
	}{
		{gzipped(text), Layout{}, "a,b" + rows},
		{"\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x03\x0c\x1f\x1b\x00\x00\x05\x59\x00\x00\x10\x00\x04\x3c\x00\x30\x00\x20\x00\x22\x1e\xa1\x88\x43\x02\x27\x34\xe3\x80\x1e\x2e\xe4\x8a\x70\xa1\x20\x06\x18\x3e\x36", Layout{}, "a,b" + rows},
		{gzipped(text)[:20], Layout{}, "cut short"},
		{square, Layout{}, rows},
		{gzipped(square), Layout{Transpose: true}, "|1 3 |2 4 ["},
		{zipped("X.npy", square, "y.npy", list), Layout{}, "0,1,y|1 2 7 |3 4 8 ["},
		{zipped("p.npy", square, "q.npy", square), Layout{}, `"p", "q" do not make one table`},
		{zipped("p.npy", list, "q.npy", square), Layout{Arrays: []string{"q"}}, rows},
		{zipped("format.npy", list, "shape.npy", list), Layout{}, "scipy.io.mmwrite"},
		{zipped("a.csv", text), Layout{}, "unzip"},
		{workbook(t), Layout{}, "day,x|2024-02-01 06:30:00 1.25 []"},
		{workbook(t, []any{"Read me"}), Layout{}, `only "Sheet1" holds a table`},
		{twoTables, Layout{}, `the sheets "Sheet1", "More"`},
		{twoTables, Layout{Sheet: "More"}, "a,b" + rows},
		{"PAR1\x15\x04", Layout{}, "read_parquet"},
		{gzipped("X\n\x00\x00\x00\x03"), Layout{}, "readRDS"},
		{"9,9\n" + text, Layout{TitleLines: new(1)}, "a,b" + rows},
		{"1,2\n3,4\n", Layout{HeaderRows: new(1)}, "1,2|3 4 ["},
		{"1,5\n2,5\n", Layout{Separator: "semicolon"}, "|1,5 |2,5 ["},
		{"a,1,3\nb,2,4\n", Layout{Transpose: true}, "a,b" + rows},
		{"a,b\n1,2\n# 5,6\n3,4\n", Layout{}, `left out 1 comment, the first on line 3: "# 5,6"`},
	} {
		if got := contents(c.text, c.layout); !strings.Contains(got, c.want) {
			t.Errorf("%.30q: got %s, want %s", c.text, got, c.want)
		}
	}
}

func TestAPackedArrayWithAChangedByteIsRefused(t *testing.T) {
	for _, rows := range []int{4, readBytes} {
		array := npy(fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, 2), }", rows), make([]float64, 2*rows)...)
		// Neither is compressed, as with numpy.savez, so a changed byte is a changed value.
		var zipFile, gzipFile bytes.Buffer
		archive := zip.NewWriter(&zipFile)
		member, _ := archive.CreateHeader(&zip.FileHeader{Name: "x.npy", Method: zip.Store})
		stream, _ := gzip.NewWriterLevel(&gzipFile, gzip.NoCompression)
		_, err := io.WriteString(io.MultiWriter(member, stream), array)
		if err := errors.Join(err, archive.Close(), stream.Close()); err != nil {
			t.Fatal(err)
		}
		for name, data := range map[string][]byte{"zip": zipFile.Bytes(), "gzip": gzipFile.Bytes()} {
			data[bytes.Index(data, []byte("), }"))+10] ^= 1
			for _, layout := range []Layout{{}, {Transpose: true}} {
				table, err := NewTable(bytes.NewReader(data), "t", Options{Layout: layout})
				if err == nil {
					err = table.Numbers([]int{0}, false, func([]float64) error { return nil })
				}
				if err == nil || !strings.Contains(err.Error(), "checksum") {
					t.Errorf("%s of %d rows, %+v: got %v", name, rows, layout, err)
				}
			}
		}
	}
}

func TestAFilePastTheLimitIsRefusedUnread(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "large"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close() //nolint:errcheck // scratch
	if _, err := file.WriteAt(bytes.Repeat([]byte("0 1\n"), readBytes), 0); err != nil || file.Truncate(MaxFileBytes+1) != nil {
		t.Fatal(err)
	}
	in, err := Open(file, "large")
	if err == nil {
		_, err = in.ReadAll()
	}
	if read, _ := file.Seek(0, 1); err == nil || !strings.Contains(err.Error(), "limit of 1024 MiB") || read > 4*readBytes {
		t.Errorf("got %v after %d bytes", err, read)
	}
}
