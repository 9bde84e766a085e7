package format

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const banner = "%%MatrixMarket matrix "

func dense(m *Matrix) [][]float64 {
	rows := make([][]float64, m.Rows)
	for i := range rows {
		rows[i] = make([]float64, m.Columns)
	}
	for _, e := range m.Entries {
		rows[e.Row][e.Column] = e.Value
	}
	return rows
}

func TestMatrixForms(t *testing.T) {
	general, symmetric := [][]float64{{1, 0}, {2.5, 3}, {0, 4}}, [][]float64{{1, 2}, {2, 0}}
	for text, want := range map[string][][]float64{
		banner + "coordinate real general\n% note\n3 2 5\n3 2 4\n1 1 1\n2 1 2\n2 2 3\n2 1 .5\n": general,
		"\ufeff" + banner + "ARRAY Real General\r\n3 2\r\n1\r\n2.5\r\n0\r\n0\r\n3\r\n4":         general,
		"1,0\n2.5,3\n0,4\n":                general,
		"1 0\n2,5 3\n0 4\n":                general,
		"u;v\n1;0\n2,5;3\n0;4\n":           general,
		",0,1\n0,1,0\n1,2.5,3\n2,0,4\n":    general,
		"a,1,0\nb,2.5,3\nc,0,4\n":          general,
		"agent,u,v\n7,1,0\n8,2.5,3\n9,0,4": general,
		"u,v,Agent\n1,0,a\n2.5,3,b\n0,4,c": general,
		"0.5\n1\n":                         {{0.5}, {1}},
		banner + "coordinate integer symmetric\n2 2 2\n1 1 1\n2 1 2\n": symmetric,
		banner + "array real symmetric\n2 2\n1\n2\n0\n":                symmetric,
		banner + "coordinate pattern symmetric\n2 2 1\n2 1\n":          {{0, 1}, {1, 0}},
		banner + "array real skew-symmetric\n3 3\n1\n2\n3\n":           {{0, -1, -2}, {1, 0, -3}, {2, 3, 0}},
	} {
		m, err := ReadMatrix(strings.NewReader(text), "m")
		if err != nil || !reflect.DeepEqual(dense(m), want) {
			t.Errorf("%q: got %v, %v", text, m, err)
		}
	}
}

func TestBadMatrices(t *testing.T) {
	for text, want := range map[string]string{
		banner + "coordinate complex general\n":                     "line 1: cannot read",
		banner + "coordinate real general\n2 2 2\n1 1 1\n":          "ends after 1 of its 2 entries",
		banner + "coordinate real general\n2 2 0\n1 1 1\n":          "line 3: there are more entries",
		banner + "coordinate real general\n2 2 1\n0 1 1\n":          "line 3, column 1: want a whole number from 1 to 2",
		banner + "coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n": "given twice",
		banner + "array real general\n1000000 1000000\n":            "more than the limit",
		"1,2\n3,\n": "line 2, column 2: the value is missing",
		"a,b\n":     "no rows of numbers",
	} {
		if _, err := ReadMatrix(strings.NewReader(text), "m"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestWrittenMatrixReadsBack(t *testing.T) {
	want := &Matrix{Rows: 2, Columns: 3, Origin: 1, Entries: []Entry{{0, 2, 1.0 / 3}, {1, 0, -1e-300}}}
	var file bytes.Buffer
	if err := WriteMatrixMarket(&file, want, "two\nlines"); err != nil {
		t.Fatal(err)
	}
	if got, err := ReadMatrix(&file, "m"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzReadMatrix(f *testing.F) {
	f.Add(banner + "coordinate real symmetric\n3 3 2\n1 1 1\n3 2 .5\n")
	f.Add(banner + "array integer skew-symmetric\n3 3\n1\n2\n3\n")
	f.Add(",a,b\na,1,2\nb,3,4\n")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := ReadMatrix(strings.NewReader(text), "m")
		if err != nil {
			return
		}
		var file bytes.Buffer
		if err := WriteMatrixMarket(&file, m); err != nil {
			t.Fatal(err)
		}
		if again, err := ReadMatrix(&file, "m"); err != nil || !slices.Equal(again.Entries, m.Entries) {
			t.Fatalf("%v came back as %v, %v", m, again, err)
		}
	})
}
