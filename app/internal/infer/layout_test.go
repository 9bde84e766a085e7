package infer_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/psimesh/psimesh/app/internal/infer"
	"github.com/psimesh/psimesh/internal/format"
)

const layoutRows = 400

// expectPlain demands the links and the number of samples that the bare series give.
func expectPlain(t *testing.T, name string, options infer.Options, text, note string) {
	t.Helper()
	options.Directed = true
	options.Lags = 1
	plain, _, _ := run(t, infer.Options{Directed: true, Lags: 1}, table("a,b,c,d", chain(1, layoutRows, 0), nil))
	r, notes, err := run(t, options, text)
	if err != nil {
		t.Errorf("%s: %v", name, err)
	} else if links(r) != "ab bc " || r.Samples != plain.Samples || len(r.Result.Names) != 4 || !strings.Contains(notes, note) {
		t.Errorf("%s: links %q from %d samples of %q; notes: %s", name, links(r), r.Samples, r.Result.Names, notes)
	}
}

func TestTimesSettleTheOrderOfRows(t *testing.T) {
	start := time.Date(1995, 1, 1, 0, 0, 0, 0, time.UTC)
	every := func(months, hours int, layout string) func(int) string {
		return func(i int) string {
			return start.AddDate(0, i*months, 0).Add(time.Duration(i*hours) * time.Hour).Format(layout)
		}
	}
	week := func(form string) func(int) string {
		return func(i int) string {
			year, week := start.AddDate(0, 0, 7*i).ISOWeek()
			return fmt.Sprintf(form, year, week)
		}
	}
	for _, c := range []struct {
		header string
		stamp  func(int) string
	}{
		{"Date", every(0, 24, "01/02/2006")}, {"Date", every(0, 24, "2/1/06")}, {"Datum", every(0, 24, "02.01.2006")},
		{"Date", every(1, 0, "01/02/2006")}, {"Date", every(1, 0, "02/01/2006")}, {"Date", every(0, 24, `"Jan 2, 2006"`)},
		{"when", every(0, 1, "1/2/2006 3:04 PM")}, {"ts", every(0, 1, time.RFC3339)}, {"Month", every(1, 0, "Jan-06")},
		{"Date", every(1, 0, "200601")}, {"", every(1, 0, "200601")}, {"fecha", every(0, 24, "20060102")}, {"date", every(0, 1, "2006010215")},
		{"period", every(1, 0, "2006M01")}, {"week", week("%d-W%02d")}, {"yearweek", week("%d%02d")},
		{"quarter", func(i int) string { return fmt.Sprintf("%dQ%d", 1920+i/4, 1+i%4) }},
		{"year,quarter", func(i int) string { return fmt.Sprintf("%d,Q%d", 1920+i/4, 1+i%4) }},
		{"Year,Month", every(1, 0, "2006,January")}, {"month,day,year", every(0, 24, "1,2,2006")}, {"year,week", week("%d,%d")},
		{"year,month,day,hour", every(0, 1, "2006,1,2,15")}, {"Date,Time", every(0, 1, "02/01/2006,15.04.05")},
		{"date,hour", every(0, 1, "2006-01-02,15")}, {"date,time", every(0, 1, "20060102,1504")}, {"date,year,month", every(0, 24, "2006-01-02,2006,1")},
		{"unix_time", func(i int) string { return fmt.Sprint(1_700_000_000 + 60*i) }}, {"time", func(i int) string { return fmt.Sprint("t", i) }},
		{"step", func(i int) string { return fmt.Sprint(200_001 + i) }},
	} {
		lines := chain(1, layoutRows, 0)
		name := c.header + " " + c.stamp(1)
		expectPlain(t, name, infer.Options{}, table(c.header+",a,b,c,d", lines, c.stamp), "for the time")
		slices.Reverse(lines)
		newestFirst := func(i int) string { return c.stamp(layoutRows - 1 - i) }
		expectPlain(t, name+", newest first", infer.Options{}, table(c.header+",a,b,c,d", lines, newestFirst), "from the end")
	}
}

func TestDatetime64IsTheTimeUnderAnyHeading(t *testing.T) {
	header := fmt.Sprintf("{'descr': [('when', '<M8[D]'), ('a', '<f8'), ('b', '<f8'), ('c', '<f8'), ('d', '<f8')], 'fortran_order': False, 'shape': (%d,)}", layoutRows)
	array := append([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, byte(len(header)), 0}, header...)
	for day, line := range slices.Backward(chain(1, layoutRows, 0)) {
		array = binary.LittleEndian.AppendUint64(array, uint64(day))
		for cell := range strings.SplitSeq(line, ",") {
			value, _ := strconv.ParseFloat(cell, 64)
			array = binary.LittleEndian.AppendUint64(array, math.Float64bits(value))
		}
	}
	expectPlain(t, "newest first", infer.Options{}, string(array), `"when" is taken for the time`)
}

func FuzzSeriesFiles(f *testing.F) {
	f.Add("Date,Time,a,b\n01/02/2020,10:00,1,2\n01/02/2020,11:00,-999,1\n13/02/2020,09:00,2,0\n", false)
	f.Add("year,month,who,v\n2020,Jan,a,1\n2020,Jan,b,2\n2020,Feb,a,3\n2020,Feb,b,1\n", false)
	f.Add("P,x,x\nT,a,b\nD,,\n202001,1,2\n202002,2,1\n202003,0,1\n", true)
	f.Fuzz(func(t *testing.T, text string, transpose bool) {
		if r, _, err := run(t, infer.Options{Layout: format.Layout{Transpose: transpose}}, text); err == nil && len(r.Result.Names) == 0 {
			t.Error("there is a result without series")
		}
	})
}

func TestOtherShapesOfSeries(t *testing.T) {
	lines := chain(1, layoutRows, 0)
	var long, bySeries, sideways, coded []string
	for column, name := range strings.Split("abcd", "") {
		cells := []string{name}
		for row, line := range lines {
			cell := strings.Split(line, ",")[column]
			bySeries = append(bySeries, fmt.Sprint(date(row), ",", name, ",", cell))
			cells = append(cells, cell)
		}
		sideways = append(sideways, strings.Join(cells, ","))
	}
	long = slices.Sorted(slices.Values(bySeries))
	byStore := strings.NewReplacer(",a,", ",11,", ",b,", ",12,", ",c,", ",13,", ",d,", ",14,").Replace(strings.Join(bySeries, "\n"))
	coded = slices.Clone(lines)
	coded[100] = "-9999" + coded[100][strings.Index(coded[100], ","):]
	dashed := strings.Replace(table("a,b,c,d", coded, nil), "-9999", "--", 1)
	for name, c := range map[string]struct {
		options    infer.Options
		text, note string
	}{
		"long":            {infer.Options{}, table("day,where,reading", long, nil), "long form"},
		"long, by series": {infer.Options{}, table("date,variable,value", bySeries, nil), "long form"},
		"long, named":     {infer.Options{Series: "where", Columns: []string{"v"}}, table("n,date,where,v", long, func(int) string { return "1" }), ""},
		"transposed":      {infer.Options{Layout: format.Layout{Transpose: true}}, strings.Join(sideways, "\n"), ""},
		"units":           {infer.Options{}, table("time,a,b,c,d\nUTC,K,K,%,m/s", lines, date), "2 rows"},
		"tickers":         {infer.Options{}, table("Price,Close,Close,Close,Close\nTicker,a,b,c,d\nDate,,,,", lines, date), "3 rows"},
		"R's row names":   {infer.Options{}, table(`"a","b","c","d"`, lines, func(i int) string { return fmt.Sprintf(`"%d"`, i+1) }), "left out"},
		"a code":          {infer.Options{}, table("a,b,c,d", coded, nil), "-9999, in 1 cell"},
		"a declared word": {infer.Options{Missing: []string{"--"}}, dashed, "missing"},
		"no time":         {infer.Options{Time: infer.None}, table("date,a,b,c,d", lines, func(i int) string { return fmt.Sprint(i, " mai 2020") }), "left out"},
	} {
		expectPlain(t, name, c.options, c.text, c.note)
	}
	for want, text := range map[string]string{
		"starting with \"400\"": table(",a,b,c,d", lines, func(i int) string { return fmt.Sprint(layoutRows - i) }),
		"Sort the rows by time": table("date,a,b,c,d", lines, func(i int) string { return date((300 + i*211) % layoutRows) }),
		"rows out of order":     table("index,a,b,c,d", lines, func(i int) string { return fmt.Sprint(i * 211 % layoutRows) }),
		`"store" changes only`:  table("date,store,value", strings.Split(byStore, "\n"), nil),
		"--transpose":           strings.Join(sideways, "\n"),
		"--time none":           table("jour,a,b,c,d", lines, func(i int) string { return fmt.Sprint(i, " mai 2020") }),
		"--dates":               "date,a,b\n01/03/2020,1.5,2\n02/02/2020,2,1\n03/01/2020,0,4\n",
		"a second value":        table("date,sensor,value", append(long, date(0)+",a,77"), nil),
		"--series or --run":     table("n,date,where,v", long, func(i int) string { return fmt.Sprint(i * i % 7) }),
		`"2021-02-30" is no t`:  table("date,a,b,c,d", lines, date) + "2021-02-30,1,2,3,4\n",
	} {
		if _, _, err := run(t, infer.Options{}, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOverlappingExportsAreRefused(t *testing.T) {
	const header = "date,a,b,c,d"
	lines := chain(1, layoutRows, 0)
	export := func(from, to int) string {
		return table(header, lines[from:to], func(row int) string { return date(from + row) })
	}
	atRest := func(seed uint64) string {
		return table(header, append(chain(seed, layoutRows, 0), "0,0,0,0", "0,0,0,0"), date)
	}
	for name, c := range map[string]struct {
		files   []string
		refused bool
	}{
		"rolling":               {[]string{export(0, 300), export(100, 400)}, true},
		"the newer first":       {[]string{export(100, 400), export(0, 300)}, true},
		"one within the other":  {[]string{export(0, 400), export(100, 250)}, true},
		"growing":               {[]string{export(0, 300), export(0, 400)}, true},
		"the same twice":        {[]string{export(0, 400), export(0, 400)}, true},
		"joined in one file":    {[]string{export(0, 300) + strings.TrimPrefix(export(100, 400), header+"\n")}, true},
		"one after the other":   {[]string{export(0, 200), export(200, 400)}, false},
		"two runs of one time":  {[]string{export(0, 400), table(header, chain(2, layoutRows, 0), date)}, false},
		"runs that end at rest": {[]string{atRest(1), atRest(2)}, false},
	} {
		_, notes, err := run(t, infer.Options{Lags: 1}, c.files...)
		if (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), "have come before") {
			t.Errorf("%s: error %v; notes: %s", name, err, notes)
		}
	}
}
