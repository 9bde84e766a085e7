package figure

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/plot/vg"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto/plan"
)

// texts demands a well-formed SVG with no broken coordinate, and returns its words.
func texts(t *testing.T, f *Figure) []string {
	t.Helper()
	var svg struct {
		Texts   []string `xml:"g>text"`
		Rotated []string `xml:"g>g>text"`
	}
	data := f.SVG()
	if err := xml.Unmarshal(data, &svg); err != nil || bytes.Contains(data, []byte("NaN")) || bytes.Contains(data, []byte("Inf")) {
		t.Fatalf("%s is broken (%v):\n%.2000s", f.Name, err, data)
	}
	return append(svg.Texts, svg.Rotated...)
}

func ring(n int) *graph.Graph {
	var names []string
	var links []graph.Link
	for k := range n {
		names = append(names, strconv.Itoa(k))
		links = append(links, graph.Link{From: k, To: (k + 1) % n})
	}
	return graph.New(names, links, false)
}

func TestAwkwardValuesAreDrawn(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, values := range [][]float64{
		nil, {1}, {0, 0, 0}, {nan, nan}, {1, inf, 0, nan, 2, -inf}, {5e-324, 1.7e308}, {-1e299, 1e299}, {1e-299, 1e299},
		{1, 1 + 1e-15}, {1e-295, 2e-295}, {3, 3, 3}, {1e9, 1e9 + 2},
	} {
		var c curve.Curve
		for i, v := range values {
			c = append(c, curve.Point{Round: i + 1, Rounds: 1, MSD: v, StdError: v / 2})
		}
		series := []Series{Curve("a", c, 8, &nan)}
		raw := []Series{{X: values, Y: values, Low: values, High: values, Theory: values}}
		for _, f := range []*Figure{
			LearningChart(series, []schedule.Window{{Name: "always", From: 1}, {From: 9, To: 12}, {Disabled: true}}, false).Figure("learning", "", Bands(series)),
			LearningChart(series, nil, false).AgainstBytes([]float64{0}).Figure("bytes", "", ""),
			Sweep("x", "y", raw, nil).Figure("sweep", "", ""), Sweep("x", "y", raw, []string{"one"}).Figure("sweep", "", ""),
			Chart{X: Axis{Min: new(2.0)}, Y: Axis{Max: new(-1.0)}, Series: append(raw, raw...)}.Figure("limits", "", ""),
			Chart{X: Axis{Log: true}, Y: Axis{Log: true}, Series: raw}.Figure("log", "", ""),
			NewNetwork(ring(max(len(values), 1)), nil).Figure(values, schedule.State{}), NewNetwork(ring(400), nil).Figure(values, schedule.State{}),
		} {
			texts(t, f)
			if err := f.WritePDF(io.Discard); err != nil {
				t.Errorf("%s of %v: %v", f.Name, values, err)
			}
		}
	}
}

func TestAllFormatsShowTheCurve(t *testing.T) {
	f := LearningChart([]Series{{Name: "ψ\x1b <b>\uffff", X: []float64{0, 10}, Y: []float64{0, -40}}}, nil, false).Figure("learning", "", "")
	if words := texts(t, f); !slices.Contains(words, "ψ\\x1b <b>\ufffd") || !slices.Contains(words, "−40") {
		t.Errorf("the SVG says %q", words)
	}
	var file bytes.Buffer
	if err := f.WritePNG(&file); err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	// The line must fall from left to right.
	height := func(x int) int {
		for y := picture.Bounds().Dy() - 1; y > 0; y-- {
			if r, _, b, _ := picture.At(x, y).RGBA(); b > r+0x8000 {
				return y
			}
		}
		return 0
	}
	if left, right := height(200), height(700); left == 0 || right-left < 200 {
		t.Errorf("the PNG has the line at heights %d and %d", left, right)
	}
	if err := f.WritePDF(&file); err != nil || !bytes.HasPrefix(file.Bytes(), []byte("%PDF")) {
		t.Errorf("the PDF starts with %.8q: %v", &file, err)
	}
}

func TestBandIsTheConfidenceInterval(t *testing.T) {
	s := Curve("", curve.Curve{{Round: 1, MSD: 1, MSDTarget: 0.01, StdErrorTarget: 1e-4}}.FromTarget(), 8, nil)
	if math.Abs(s.Y[0]+20) > 1e-9 || math.Abs(s.High[0]-10*math.Log10(0.0102393)) > 1e-3 || math.Abs(s.Low[0]-10*math.Log10(0.0097663)) > 1e-3 {
		t.Errorf("0.01 ± 2.365e-4, by Student's t for 8 groups, is drawn as %+v", s)
	}
}

func TestThinningKeepsSpikes(t *testing.T) {
	line := make([]vg.Point, 100_000)
	for i := range line {
		line[i] = vg.Point{X: vg.Length(i) / 250, Y: vg.Length(i % 3)}
	}
	line[31_415].Y, line[27_182].Y = 50, -50
	if kept := extremes(line); len(kept) > 802 || !slices.Contains(kept, line[31_415]) || !slices.Contains(kept, line[27_182]) {
		t.Errorf("thinning kept %d points, or lost a spike", len(kept))
	}
}

func TestSpectrumOfAWaveOnARing(t *testing.T) {
	const n, waves = 12, 2
	targets := make([][]float64, n)
	for k := range targets {
		targets[k] = []float64{1, 2 * math.Cos(2*math.Pi*waves*float64(k)/n)}
	}
	// The constant holds a third of the energy, and the wave the rest, at λ = 2 − 2 cos(2π·2/12) = 1.
	s, shares := spectrum(ring(n), targets), map[float64]float64{}
	for m, value := range s.X {
		shares[math.Abs(math.Round(value*1e6)/1e6)] += s.Y[m]
	}
	if math.Abs(shares[0]-1.0/3) > 1e-9 || math.Abs(shares[1]-2.0/3) > 1e-9 {
		t.Errorf("the shares by eigenvalue are %v", shares)
	}
	texts(t, Smoothness(ring(n), targets, Chart{}))
}

func TestRingIsLaidOutAsOne(t *testing.T) {
	g := ring(30)
	points := layOut(g, g.Links())
	for k, p := range points {
		next := r2.Norm(r2.Sub(p, points[(k+1)%30]))
		opposite := r2.Norm(r2.Sub(p, points[(k+15)%30]))
		if next < 0.8 || next > 1.5 || opposite < 9 {
			t.Errorf("agent %d is %.2f from the next and %.2f from the opposite one", k, next, opposite)
		}
	}
}

func TestLargeNetworkIsSummarised(t *testing.T) {
	errors := make([]float64, 100_000)
	for k := range errors {
		errors[k] = 1e-3 * float64(1+k%7)
	}
	f := NewNetwork(ring(len(errors)), nil).Figure(errors, schedule.State{Down: []int{5}})
	if size := len(f.SVG()); size > 20_000 || !strings.Contains(f.Caption, "100000 agents") {
		t.Errorf("the figure has %d bytes and the caption %q", size, f.Caption)
	}
	counted := 0.0
	for _, count := range histogram([]float64{-30, -29, -20, math.NaN()}).Series[0].Y {
		counted += count
	}
	if counted != 3 {
		t.Errorf("the histogram counts %v of 3 errors", counted)
	}
}

func TestTomographyMarksItsErrors(t *testing.T) {
	for _, taps := range []int{5, 150} {
		g, agents := ring(taps), make([]int, taps)
		r := &estimate.Result{Names: g.Names, Samples: 100, Estimate: estimate.Estimate{Estimator: granger}}
		for from := range taps {
			agents[from] = from
			for to := range taps {
				// It misses the link 0 – 1 and invents 0 – 2.
				if linked := g.Hears(to, from) != (from*to == 0 && from+to <= 2); from != to {
					r.Pairs = append(r.Pairs, estimate.Pair{From: from, To: to, Samples: 100, Linked: linked, Weight: float64(from)})
				}
			}
		}
		r.Granger = r.Estimate
		report := score.AgainstGraph(r, g, agents)
		if wrong := entries(report, granger, r.Pairs).Series[2]; len(wrong.X) != 4 {
			t.Errorf("%d ordered pairs of %d taps are marked as misjudged, want 4", len(wrong.X), taps)
		}
		svg := string(recoveredGraph(report).SVG())
		// The legend has one stroke of each colour too.
		if spurious, missed := strings.Count(svg, "stroke:#D55E00"), strings.Count(svg, "stroke:#E69F00"); taps == 5 && (spurious != 2 || missed != 2) {
			t.Errorf("%d false and %d missed links are drawn, want one of each", spurious-1, missed-1)
		}
		for _, f := range append(Tomography(report), Tomography(score.Tomography(r, plan.Observer{}, nil))...) {
			texts(t, f)
			if len(f.SVG()) > 400_000 {
				t.Errorf("%s of %d taps has %d bytes", f.Name, taps, len(f.SVG()))
			}
		}
	}
}
