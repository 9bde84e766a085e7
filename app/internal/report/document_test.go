package report

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/testkit"
)

func planOf(text string) *planner.Plan {
	s := testkit.Must(testkit.Must(scenario.Read(strings.NewReader(text), "test")).Decode(agent.AllKinds(agent.Kinds{}, false)))
	return testkit.Must(planner.Make(context.Background(), s, planner.Options{}))
}

// falling is a noisy curve that falls from 0 dB to −40 dB.
func falling(rounds int) (c curve.Curve) {
	noise := rand.New(rand.NewPCG(1, 2))
	for round := 1; round <= rounds; round++ {
		msd := (math.Exp(-float64(round)/50) + 1e-4) * (0.8 + 0.4*noise.Float64())
		c = append(c, curve.Point{Round: round, Rounds: 1, MSD: msd, MSDTarget: msd, StdError: msd / 10, StdErrorTarget: msd / 10})
	}
	return c
}

// BenchmarkReport measures all that a run of the default size draws and writes.
func BenchmarkReport(b *testing.B) {
	p := planOf("graph: {kind: erdos-renyi, agents: 50, probability: 0.33}")
	c := falling(2000)
	dir := b.TempDir()
	errors := make([]float64, 50)
	for k := range errors {
		errors[k] = c[1000+k].MSD
	}
	for b.Loop() {
		if err := NewRun(p).At(p, c, errors, nil).Document(result.Preview(p), nil).Write(dir); err != nil {
			b.Fatal(err)
		}
	}
}

func TestDocumentKeepsTextAndFilesInPlace(t *testing.T) {
	const markup = `<script>"`
	dir := t.TempDir()
	d := Document{
		Title: markup, Rows: Rows{{markup, markup, Tone(markup)}}, Table: [][]string{{markup}, {markup}}, Links: []string{"javascript:1"},
		Figures: []*figure.Figure{nil, figure.Sweep(markup, markup, nil, []string{markup}).Figure("../a", markup, markup)}, Scenario: markup, Command: markup,
	}
	if err := d.Write(dir); err != nil {
		t.Fatal(err)
	}
	if page := string(testkit.Must(os.ReadFile(filepath.Join(dir, result.ReportFile)))); strings.Contains(page, "<script") || strings.Contains(page, "javascript:") {
		t.Errorf("text became markup:\n%s", page)
	}
	if files := testkit.Must(filepath.Glob(filepath.Join(dir, result.PlotsDir, "*-a.*"))); len(files) != 3 {
		t.Errorf("the figure's files are %q", files)
	}
}

func TestFiguresOfOneNameKeepTheirOwnFiles(t *testing.T) {
	dir := t.TempDir()
	var d Document
	for _, label := range []string{"first", "second"} {
		d.Figures = append(d.Figures, figure.Sweep("x", label, nil, nil).Figure("error-against-bytes", "", ""))
	}
	if err := d.Write(dir); err != nil {
		t.Fatal(err)
	}
	for name, label := range map[string]string{"error-against-bytes.svg": "first", "error-against-bytes-2.svg": "second"} {
		if svg, err := os.ReadFile(filepath.Join(dir, result.PlotsDir, name)); !strings.Contains(string(svg), label) {
			t.Errorf("%s is not the %s figure: %v", name, label, err)
		}
	}
}

func TestStoredRunDrawsTheSame(t *testing.T) {
	p := planOf("{graph: {kind: ring, agents: 4}, faults: [{kind: crash, agents: [1], from_round: 9}, {kind: cut, links: [[2, 3]]}]}")
	dir := t.TempDir()
	run := NewRun(p).At(p, falling(300), []float64{1, math.NaN(), 0, 0.1}, nil)
	folder := testkit.Must(result.Create(dir, ""))
	defer folder.Close() //nolint:errcheck // scratch
	summary := result.Preview(p)
	if err := errors.Join(folder.Write(result.ViewFile, run.Encode), folder.WriteTables(p, result.Outcome{Curve: run.Curve}, summary), folder.WriteSummary(summary)); err != nil {
		t.Fatal(err)
	}
	stored := drawn(testkit.Must(ReadRun(dir)))
	if stored != drawn(run) || !strings.Contains(stored, ">down<") || !strings.Contains(stored, ">crash<") {
		t.Error("the stored run is drawn differently, or without its faults")
	}
}

func drawn(r *Run) (svg string) {
	for _, f := range r.Figures() {
		svg += string(f.SVG())
	}
	return svg
}

func TestSketchFollowsTheCurve(t *testing.T) {
	plain := func(text string) string { return text }
	lines := strings.Split(Sketch(falling(2000), plain), "\n")
	top, bottom := []rune(lines[0]), []rune(lines[sketchLines-1])
	if !strings.Contains(lines[0], " 0 dB") || len(top) > 16 || !strings.Contains(lines[sketchLines-1], "-41 dB") || len(bottom) != 13+sketchColumns {
		t.Errorf("a fall from 0 to −40 dB is drawn as\n%s", strings.Join(lines, "\n"))
	}
	for _, c := range []curve.Curve{nil, {{Round: 1, Rounds: 1}}, {{Round: 1, Rounds: 1, MSD: math.Inf(1)}}} {
		if text := Sketch(c, plain); text != "" {
			t.Errorf("%v is drawn as\n%s", c, text)
		}
	}
}
