package format

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// readBothWays reads the columns from `from` on by Next and by Numbers, which must agree.
func readBothWays(t testing.TB, text string, from int) (header []string, values []float64, err error) {
	t.Helper()
	slow, err := NewTable(strings.NewReader(text), "t.csv", Options{})
	if err != nil {
		return nil, nil, err
	}
	var columns []int
	for c := from; c < slow.Columns; c++ {
		columns = append(columns, c)
	}
	for err == nil && slow.Next() {
		for i := 0; i < len(columns) && err == nil; i++ {
			var v float64
			v, err = slow.FloatOrNaN(columns[i])
			values = append(values, v)
		}
	}
	if err == nil {
		err = slow.Err()
	}
	fast, _ := NewTable(strings.NewReader(text), "t.csv", Options{})
	var again []float64
	fastErr := fast.Numbers(columns, true, func(block []float64) error { again = append(again, block...); return nil })
	same := slices.EqualFunc(values, again, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) })
	if fmt.Sprint(err) != fmt.Sprint(fastErr) || err == nil && !same {
		t.Fatalf("Next gave %.9v (%v), Numbers %.9v (%v)", values[:min(len(values), 9)], err, again[:min(len(again), 9)], fastErr)
	}
	return slow.Header, values, err
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "a,b,c\n1.5,-2,3\n4,5.25,6\n7,8,1234.5\n"
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swap(",", "\t", "\n", "\r\n"))
	for name, text := range map[string]string{
		"clean":                   clean,
		"BOM":                     "\ufeff" + clean,
		"UTF-16":                  utf16,
		"CRLF":                    swap("\n", "\r\n"),
		"CR":                      swap("\n", "\r"),
		"no last line end":        strings.TrimSpace(clean),
		"semicolons":              swap(",", ";"),
		"decimal commas":          swap(",", ";", ".", ","),
		"tabs and decimal commas": swap(",", "\t", ".", ","),
		"blanks, decimal commas":  swap(",", " ", ".", ","),
		"aligned":                 swap(",", " \t  ", "\n", " \n  "),
		"padded":                  swap(",", " , "),
		"commas and tabs":         swap(",", ",\t"),
		"quoted decimal commas":   swap("1.5", `"1,5"`, "5.25", `"5,25"`, "1234.5", `"1234,5"`),
		"quoted":                  swap("a", `"a"`, "-2", `"-2"`),
		"stray separators":        swap("\n", ",\n") + ",,,\n",
		"empty rows":              swap("\n", "\n\n , ,\n"),
		"title":                   "Report,,\n,,\n" + clean,
		"bare title":              "Report for 2020\n" + clean,
		"title above blanks":      "Report for the year 2020\n" + swap(",", " "),
		"two headers":             "Group,Other,\n" + clean,
		"sep line":                "sep=;\n" + swap(",", ";"),
		"comments":                "# it's \"odd\n% too\n" + swap("6\n", "6\n# here\n"),
		"NumPy's header":          "# " + clean,
		"fence":                   "```csv\n" + clean + "```\n",
		"other spellings":         swap("-2", "−2", "1.5", "+15E-1", ",8", ",8."),
	} {
		t.Run(name, func(t *testing.T) {
			header, values, err := readBothWays(t, text, 0)
			if err != nil || !slices.Equal(header, []string{"a", "b", "c"}) || !slices.Equal(values, []float64{1.5, -2, 3, 4, 5.25, 6, 7, 8, 1234.5}) {
				t.Errorf("got %q %v, %v", header, values, err)
			}
		})
	}
}

func TestFaultsNameTheirPlaceAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "t.csv: the file is empty",
		"\x7fELF\x00":                    "not a text file",
		"a,b\n1,2\r\n3,about 4\n5,6\n":   `t.csv, line 3, column 2 ("b"): "about 4" is not a number`,
		"x 1.5,2.5\n3,4\n5,6\n":          `line 1, column 1: "x 1.5" is not a number`,
		"0.0,1.0,2.0\n3.0,1.0,0.0\n":     `line 1: "0.0,1.0,2.0" may name the columns or be data`,
		"a,b\n1,inf\n":                   `"inf" is not a number`,
		"a,b\n1,1e999\n":                 "too large",
		"a,b\n1,2\n3,1_2\n":              `"1_2" is not a number`,
		"a,b\n1,2\n#DIV/0!,2\n":          `line 3, column 1 ("a"): "#DIV/0!" is not a number`,
		"a,b\n1.5,\"1,234\"\n":           "thousands separator",
		"a;b\n1,5;1.234\n":               "thousands separator",
		"a;b\n1,5;1\u00a0234,5\n":        "thousands separator",
		"a,b\n1,2\n3\n4,5\n6,7\n":        "line 3: the row has 1 cell where the first has 2",
		"a,b\n1,2\n3,4\n5,6\nTotal,12\n": "line 5: \"Total,12\" looks like a row of totals",
		"a,b\n1,2\n\"3,4\n":              "line 3: a cell opens with \" and never closes",
		"\xb0C,b\n1,2\n":                 "line 1: the text is not UTF-8",
	} {
		if _, _, err := readBothWays(t, text, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestLongTablesKeepTheirOrderAndLineNumbers(t *testing.T) {
	const rows = 60_000
	for _, label := range []string{"2020-01-01", "\"two\r\nlines\""} {
		var text strings.Builder
		text.WriteString("label,n,gap\r\n")
		for i := range rows {
			fmt.Fprintf(&text, "%s,%d,%s\r\n", label, i, []string{"1", "", "NA"}[i%3])
		}
		_, values, err := readBothWays(t, text.String(), 1)
		if err != nil || len(values) != 2*rows {
			t.Fatalf("%d values, %v", len(values), err)
		}
		for i := range rows {
			if values[2*i] != float64(i) || math.IsNaN(values[2*i+1]) != (i%3 > 0) {
				t.Fatalf("row %d is %v", i, values[2*i:2*i+2])
			}
		}
		want := fmt.Sprintf("line %d,", strings.Count(text.String(), "\n")+1)
		if _, _, err = readBothWays(t, text.String()+"x,y,z", 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// endless repeats one byte.
type endless byte

func (e endless) Read(b []byte) (int, error) {
	return copy(b, bytes.Repeat([]byte{byte(e)}, len(b))), nil
}

func TestAnEndlessRowIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("it scans the longest row several times")
	}
	for _, start := range []string{"", strings.Repeat("1,2\n", 10) + `"`} {
		table, err := NewTable(io.MultiReader(strings.NewReader(start), endless('7')), "t.csv", Options{})
		if err == nil {
			err = table.Numbers([]int{0}, false, func([]float64) error { return nil })
		}
		if err == nil || !strings.Contains(err.Error(), "longer than the limit of 32 MiB") {
			t.Errorf("got %v", err)
		}
	}
}

func BenchmarkNumbers(b *testing.B) {
	for _, digits := range []int{6, -1} {
		b.Run(fmt.Sprint("digits=", digits), func(b *testing.B) {
			const rows, width = 50_000, 20
			r := rand.New(rand.NewPCG(1, 2))
			var text []byte
			for i := range rows * width {
				text = strconv.AppendFloat(text, r.NormFloat64(), 'g', digits, 64)
				text = append(text, ",\n"[(i%width+1)/width])
			}
			columns := make([]int, width)
			for i := range columns {
				columns[i] = i
			}
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				table, err := NewTable(bytes.NewReader(text), "t.csv", Options{})
				if err == nil {
					err = table.Numbers(columns, false, func([]float64) error { return nil })
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzTable(f *testing.F) {
	f.Add("Title;;\r\na;\"b\"\"\";c\r\n1,5;;-3e+4\r\n# note\r\n4;5;6", 0)
	f.Add("time a b\n2020-01-01 1.5 2\n2020-01-02 NA 3 # note\n", 1)
	f.Add("\t0\t1\nx\t1\t2\ny\t3\t4\n", 1)
	f.Fuzz(func(t *testing.T, text string, from int) { _, _, _ = readBothWays(t, text, from&1) })
}
