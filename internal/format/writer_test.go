package format

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWrittenTablesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("a1é=+-@'\" ,;#%\t\n"))), 1, 6).Draw(t, "names")
		value := rapid.Float64().Draw(t, "value")
		var file bytes.Buffer
		w := NewWriter(&file, "name", "n", "value")
		for i, name := range names {
			names[i] = strings.TrimSpace(name) // blanks round a cell are padding
			w.Text(names[i]).Int(i).Float(value).EndRow()
		}
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		table, err := NewTable(&file, "t.csv", Options{Header: NeedHeader})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for table.Next() {
			if v, err := table.Float(2); v != value || err != nil {
				t.Fatalf("got %v, %v", v, err)
			}
			got = append(got, table.Text(0))
		}
		if !reflect.DeepEqual(got, names) {
			t.Fatalf("got %q, %v", got, table.Err())
		}
	})
}

func TestUsersTextStaysText(t *testing.T) {
	var file bytes.Buffer
	if err := NewWriter(&file, "=1+1", "@x", "-1", "-a").Flush(); err != nil || file.String() != "'=1+1,'@x,-1,'-a\n" {
		t.Errorf("wrote %q, %v", file.String(), err)
	}
	if got := Printable("é\x1b[2J\n\u202e\x9b"); got != `é\x1b[2J\n\u202e`+"\ufffd" {
		t.Errorf("printed %q", got)
	}
}
