package infer_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/psimesh/psimesh/app/internal/infer"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

// chain returns rows of four series, in which a drives b and b drives c.
func chain(seed uint64, rows int, offset float64) (lines []string) {
	rng := rand.New(rand.NewPCG(seed, 0))
	var a, b, c, d float64
	for range rows {
		a, b, c, d = 0.5*a+rng.NormFloat64(), 0.5*b+0.4*a+rng.NormFloat64(), 0.5*c-0.4*b+rng.NormFloat64(), 0.9*d+rng.NormFloat64()
		lines = append(lines, fmt.Sprintf("%.5f,%.5f,%.5f,%.5f", a+offset, b+offset, c+offset, d+offset))
	}
	return lines
}

func table(header string, lines []string, lead func(row int) string) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for row, line := range lines {
		if lead != nil {
			text.WriteString(lead(row) + ",")
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

func run(t *testing.T, options infer.Options, texts ...string) (*score.Report, string, error) {
	t.Helper()
	files, names := testkit.Files{}, []string(nil)
	for i, text := range texts {
		names = append(names, fmt.Sprintf("%d.csv", i))
		files[section.File(names[i])] = text
	}
	options.Estimator, options.Level = "auto", 0.001
	report, notes, err := infer.Run(t.Context(), files, names, options)
	return report, strings.Join(notes, "\n"), err
}

func links(r *score.Report) (found string) {
	for _, p := range r.Result.Pairs {
		if p.Linked {
			found += r.Result.Names[p.From] + r.Result.Names[p.To] + " "
		}
	}
	return found
}

func date(row int) string {
	return time.Date(2020, 1, 1+row, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func TestEveryLayoutGivesThePlainFilesLinks(t *testing.T) {
	const rows = 1500
	lines, other := chain(1, rows, 0), chain(2, rows, 500)
	newestFirst := slices.Clone(lines)
	slices.Reverse(newestFirst)
	var inTurns, holed, outage []string
	rng := rand.New(rand.NewPCG(3, 0))
	for row, line := range lines {
		inTurns = append(inTurns, line, other[row])
		cells := strings.Split(line, ",")
		if row > 1000 {
			outage = append(outage, strings.Join(cells[:3], ",")+",NA")
		} else {
			outage = append(outage, line)
		}
		if rng.IntN(8) == 0 {
			cells[rng.IntN(4)] = ""
		}
		holed = append(holed, strings.Join(cells, ","))
	}
	for name, c := range map[string]struct {
		texts   []string
		samples int // about, as they depend on the lags that are chosen
		note    string
	}{
		"plain":         {[]string{table("a,b,c,d", lines, nil)}, rows - 7, ""},
		"dates":         {[]string{table("when,a,b,c,d", lines, date)}, rows - 7, `"when" is taken for the time`},
		"business days": {[]string{table("date,a,b,c,d", lines, func(i int) string { return date(i + i/5*2) })}, rows - 7, ""},
		"newest first":  {[]string{table("date,a,b,c,d", newestFirst, func(i int) string { return date(rows - i) })}, rows - 7, "from the end"},
		"pandas index":  {[]string{table(",a,b,c,d", lines, func(i int) string { return fmt.Sprint(i) })}, rows - 7, "left out"},
		"a counter":     {[]string{table("ms,a,b,c,d", lines, func(i int) string { return fmt.Sprint(20 * i) })}, rows - 7, "even steps"},
		"a gap":         {[]string{table("t,a,b,c,d", lines, func(i int) string { return fmt.Sprint(i + i/1000*50) })}, rows - 14, "gaps in time"},
		"holes":         {[]string{table("a,b,c,d", holed, nil)}, rows - 7, "cells are missing"},
		"an outage":     {[]string{table("a,b,c,d", outage, nil)}, rows - 14, "499 cells"},
		"two files":     {[]string{table("a,b,c,d", lines, nil), table("a,b,c,d", other, nil)}, 2 * (rows - 7), "2 runs"},
		"named runs": {
			[]string{table("run,a,b,c,d", slices.Concat(lines, other), func(i int) string { return []string{"x", "y"}[i/rows] })},
			2 * (rows - 7), "2 runs"},
		"time starts again": {
			[]string{table("time,a,b,c,d", slices.Concat(lines, other), func(i int) string { return fmt.Sprint(i % rows) })},
			2 * (rows - 7), "2 runs"},
		"runs in turns": {
			[]string{table("time,trial,a,b,c,d", inTurns, func(i int) string { return fmt.Sprint(i/2, ",", i%2) })},
			2 * (rows - 7), "2 runs"},
	} {
		r, notes, err := run(t, infer.Options{Directed: true}, c.texts...)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if links(r) != "ab bc " || r.Samples < c.samples-50 || r.Samples > c.samples+20 || !strings.Contains(notes, c.note) {
			t.Errorf("%s: links %q from %d samples; notes: %s", name, links(r), r.Samples, notes)
		}
	}
}

func TestEmptyRowsInARowAreOneGap(t *testing.T) {
	lines := chain(1, 600, 0)
	for row := range 40 {
		lines[200+row] = "NA,NA,NA,NA"
		lines[400+row] = "NA,NA,NA,NA"
	}
	_, notes, err := run(t, infer.Options{}, table("date,a,b,c,d", lines, date))
	if err != nil || !slices.Contains(strings.Split(notes, "\n"), "no samples were paired across the gaps in time, of which there are 2") {
		t.Errorf("%v; notes: %s", err, notes)
	}
}

func TestBadFilesGetTheirCause(t *testing.T) {
	lines := chain(1, 200, 0)
	plain := table("a,b,c,d", lines, nil)
	for _, c := range []struct {
		want    string
		options infer.Options
		texts   []string
	}{
		{"at least two series", infer.Options{}, []string{"time,value\n1,0.5\n2,0.7\n"}},
		{`two series are named "a"`, infer.Options{}, []string{table("a,b,c,a", lines, nil)}},
		{`unknown column "e"`, infer.Options{Time: "e"}, []string{plain}},
		{"--run", infer.Options{}, []string{table("time,a,b,c,d", lines, func(i int) string { return fmt.Sprint(i / 2) })}},
		{"not the first file's", infer.Options{}, []string{plain, table("a,b,c,e", lines, nil)}},
		{"0.csv, line 202", infer.Options{}, []string{plain + "1,2,three,4\n"}},
		{"transpose", infer.Options{}, []string{strings.Repeat(strings.Repeat("0.5,", 400)+"1\n", 3)}},
		{"none of the series", infer.Options{Truth: graph.New([]string{"x", "y"}, nil, false)}, []string{plain}},
	} {
		if _, _, err := run(t, c.options, c.texts...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestTheGraphFileReadsBack(t *testing.T) {
	r, _, err := run(t, infer.Options{}, table(`a&b,<b>,c,d`, chain(1, 1500, 0), nil))
	if err != nil {
		t.Fatal(err)
	}
	var text bytes.Buffer
	if err := r.WriteGraph(&text); err != nil {
		t.Fatal(err)
	}
	g, err := (&graph.File{File: "g.graphml"}).Read(testkit.Files{"g.graphml": text.String()})
	if err != nil || fmt.Sprint(g.Names, g.Links()) != "[a&b <b> c d] [{0 1} {1 2}]" {
		t.Errorf("got %v, %v from %s", g, err, &text)
	}
}

func public(t *testing.T, name, estimator string) *score.Report {
	t.Helper()
	path := testkit.Shared(t, "data/series/"+name+".csv")
	options := infer.Options{Estimator: estimator, Level: 0.001}
	source := &graph.File{File: section.File(strings.TrimSuffix(path, ".csv") + "_truth.csv")}
	if name == "dream3_ecoli1" {
		options.Directed = true
		source = &graph.File{File: section.File(strings.TrimSuffix(path, ".csv") + "_truth.txt"), Directed: new(true)}
	}
	var err error
	if options.Truth, err = source.Read(testkit.Files{}); err != nil {
		t.Fatal(err)
	}
	r, _, err := infer.Run(t.Context(), testkit.Files{}, []string{path}, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestPublicSeriesAreRankedWell(t *testing.T) {
	for name, auc := range map[string]float64{"netsim3": 0.98, "netsim6": 0.99, "finance": 0.984, "dream3_ecoli1": 0.62} {
		r := public(t, name, "auto")
		t.Logf("%s: AUC %.3f (Granger %.3f), %g false and %g missed of %g; %s: %s", name,
			r.AUC.Value, r.Granger.AUC.Value, r.FalseLinks.Value, r.MissedLinks.Value, r.TrueLinks.Value, r.Verdict, r.Reason)
		if r.AUC.Value < auc || r.FalseLinks.Value > 2 || r.Verdict == "conclusive" && r.FalseLinks.Value > 0 {
			t.Errorf("%s falls short", name)
		}
	}
}

func TestALateLinkIsFoundWithinTheLagsTried(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	var heater []float64
	var lines []string
	for row := range 800 {
		heater = append(heater, rng.NormFloat64())
		room := 0.8*heater[max(0, row-10)] + rng.NormFloat64()
		cellar := 0.8*heater[max(0, row-40)] + rng.NormFloat64()
		lines = append(lines, fmt.Sprintf("%.3f,%.3f,%.3f", heater[row], room, cellar))
	}
	for lags, want := range map[int]struct{ links, reason string }{
		0: {"hr ", "lags up to 24"}, 5: {"", "lags up to 5"}, 50: {"hr hc ", "lags up to 50"},
	} {
		r, _, err := run(t, infer.Options{Directed: true, Lags: lags}, table("h,r,c", lines, nil))
		if err != nil {
			t.Fatal(err)
		}
		if links(r) != want.links || !strings.Contains(r.Reason, want.reason) {
			t.Errorf("with the lags %d: links %q; %s", lags, links(r), r.Reason)
		}
	}
}

func TestGrangerMatchesStatsmodels(t *testing.T) {
	python := testkit.Program(t, "/usr/bin/python3")
	out, err := exec.Command(python, "-c", `
import json, sys, pandas
from statsmodels.tsa.api import VAR
fit = VAR(pandas.read_csv(sys.argv[1]).to_numpy()).fit(1, trend="c")
print(json.dumps([fit.params[1:].tolist(), fit.stderr[1:].tolist()]))
`, testkit.Shared(t, "data/series/finance.csv")).Output()
	if err != nil {
		testkit.Missing(t, "statsmodels does not run: "+err.Error())
	}
	var want [2][][]float64
	if err := json.Unmarshal(out, &want); err != nil {
		t.Fatal(err)
	}
	worst := 0.0
	for _, p := range public(t, "finance", "granger").Result.Pairs {
		worst = max(worst, math.Abs(p.Weight-want[0][p.From][p.To]), math.Abs(p.StdError-want[1][p.From][p.To]))
	}
	t.Logf("the largest difference is %.1e", worst)
	if !(worst < 1e-9) {
		t.Error("the weights or their standard errors are not those of statsmodels")
	}
}
