package series_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/series"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/plan"
)

// read returns the columns, and every row's values, with a bar before each new run.
func read(data []byte) (columns []string, text string, err error) {
	f, err := series.Open(bytes.NewReader(data), "file", format.Options{})
	if err != nil {
		return nil, "", err
	}
	s, run := series.Selection{}, 0.0
	for column := range f.Columns {
		s.Values = append(s.Values, column)
	}
	var out strings.Builder
	err = f.Rows(s, func(row []float64) error {
		if row[1] != run {
			out.WriteString("|")
		}
		run = row[1]
		fmt.Fprint(&out, row[series.Lead:])
		return nil
	})
	return f.Names(), out.String(), err
}

var awkward = plan.Observer{Names: []string{"Zürich", `it's "b" \ 東`}, Dims: []int{2, 1}, Trials: 1, Taps: plan.TapsState}

func record(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	first := series.AppendRound(nil, awkward, 7, [][]float64{{0.1, 1e-300}, {math.Pi}}, [][]float64{{1.5, 2.5}, {3.5}})
	second := series.AppendRound(nil, awkward, 9, [][]float64{nil, {math.Inf(1)}}, [][]float64{nil, {4.5}})
	// The first attempt runs past the end, and the second takes it up from the middle.
	r, err := series.Record(path, awkward)
	if err == nil {
		err = errors.Join(r.Put(0, slices.Concat(first, first, first)), r.Close())
	}
	if err == nil {
		r, err = series.Record(path, awkward)
	}
	if err == nil {
		err = errors.Join(r.Put(1, second), r.Finish(2))
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func contents(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestARecordingReadsBackExactly(t *testing.T) {
	const want = "[7 0 0 0.1 3.141592653589793 1.5 3.5][7 0 1 1e-300 NaN 2.5 NaN][9 0 0 NaN NaN NaN 4.5][9 0 1 NaN NaN NaN NaN]"
	for _, name := range []string{"taps.csv", "taps.npy"} {
		columns, got, err := read(contents(t, record(t, name)))
		if err != nil || got != want || !slices.Equal(columns[3:5], awkward.Names) || columns[5] != "w:Zürich" {
			t.Errorf("%s: got %q, %s, %v", name, columns, got, err)
		}
	}
}

func TestNumPyAgrees(t *testing.T) {
	python := testkit.Program(t, "/usr/bin/python3")
	if exec.Command(python, "-c", "import numpy").Run() != nil {
		testkit.Missing(t, "NumPy is not installed")
	}
	dir := t.TempDir()
	save := exec.Command(python, "-c", `
import sys, numpy as np
recorded = np.load(sys.argv[1])
assert recorded["Z\u00fcrich"][0] == 0.1 and list(recorded["round"]) == [7, 7, 9, 9]
np.save("again", recorded)
a = np.array([[1, -2], [3, 4], [5, 6]])
for name, b in dict(f8=a * 1.0, f4=a.astype("f4"), big=a.astype(">f8"), i2=a.astype("i2"), fortran=np.asfortranarray(a),
                    runs=np.stack([a, a]), flat=a[0], complex=a * 1j, text=a.astype(str)).items():
    np.save(name, b)
`, record(t, "taps.npy"))
	save.Dir = dir
	if out, err := save.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	const a = "[1 -2][3 4][5 6]"
	for name, want := range map[string]string{
		"f8": a, "f4": a, "big": a, "i2": a, "fortran": a, "runs": a + "|" + a, "again": fmt.Sprint(awkward.Names)[1:20],
		"flat": "[1][-2]", "complex": "astype(float)", "text": a,
	} {
		if got := fmt.Sprint(read(contents(t, filepath.Join(dir, name+".npy")))); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

// numpy.load refuses a header of more than 10,000 bytes.
func TestARecordingOfManyTapsHasAHeaderThatNumPyTakes(t *testing.T) {
	taps := plan.Observer{Dims: slices.Repeat([]int{1}, 300), Trials: 1, Taps: plan.TapsState}
	for k := range taps.Dims {
		taps.Names = append(taps.Names, fmt.Sprint(k))
	}
	path := filepath.Join(t.TempDir(), "taps.npy")
	r, err := series.Record(path, taps)
	if err == nil {
		err = r.Finish(0)
	}
	if err != nil {
		t.Fatal(err)
	}
	header := contents(t, path)
	if columns, _, err := read(header); err != nil || len(columns) != 603 || len(header) > 10_000 {
		t.Errorf("%d columns in %d bytes, %v", len(columns), len(header), err)
	}
}

func TestAShortArrayIsRefused(t *testing.T) {
	data := contents(t, record(t, "taps.npy"))
	if _, _, err := read(data[:len(data)-1]); err == nil || !strings.Contains(err.Error(), "ends before its 4 rows") {
		t.Errorf("got %v", err)
	}
}

func FuzzArray(f *testing.F) {
	f.Add(contents(f, record(f, "taps.npy")))
	header := "{'descr': '<i2', 'fortran_order': True, 'shape': (2, 2), }\n"
	f.Add(fmt.Appendf(nil, "\x93NUMPY\x01\x00%c\x00%s12345678", len(header), header))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, _, err := read(data); err != nil && !strings.HasPrefix(err.Error(), "file") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
