package figure

import (
	"math"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/curve"
)

// timedCurve falls by 1 dB a round, and round r ends after scale·r² simulated seconds.
func timedCurve(scale float64) (c curve.Curve) {
	for round := 1; round <= 10; round++ {
		c = append(c, curve.Point{
			Round: round, Rounds: 1, MSD: math.Pow(10, -float64(round)/10), Seconds: scale * float64(round*round),
		})
	}
	return c
}

func timedChart(clocks ...Clock) Chart {
	var series []Series
	for _, clock := range clocks {
		s := Curve("a case", timedCurve(1), 1, nil)
		s.Clock = clock
		series = append(series, s)
	}
	return LearningChart(series, []schedule.Window{{Name: "storm", From: 5, To: 6}}, false)
}

func TestWhatCurvesAreDrawnAgainst(t *testing.T) {
	simulated, paced := SimulatedClock(timedCurve(1)), PacedClock(0.5)
	for name, c := range map[string]struct {
		chart  Chart
		label  string
		end    float64
		shaded bool
	}{
		"simulated":          {timedChart(simulated), "simulated time (s)", 100, true},
		"a mean over seeds":  {timedChart(MeanClock([]Clock{simulated, SimulatedClock(timedCurve(3))})), "simulated time (s)", 200, true},
		"clocks that differ": {timedChart(simulated, SimulatedClock(timedCurve(3))), "simulated time (s)", 300, false},
		"rounds, if asked":   {timedChart(simulated).With(scenario.Plot{X: scenario.PlotRounds}), ">round<", 10, true},
		"one without a time": {timedChart(simulated, Clock{}), ">round<", 10, true},
		"paced":              {timedChart(paced), ">round<", 10, true},
		"paced, if asked":    {timedChart(paced).With(scenario.Plot{X: scenario.PlotSeconds}), "time at the pace (s)", 5, true},
		"with a limit":       {timedChart(simulated).With(scenario.Plot{Seconds: scenario.PlotAxis{Max: new(50.0)}}), "simulated time (s)", 50, true},
		"bytes":              {timedChart(simulated).AgainstBytes([]float64{10}), "bytes sent", 120, false},
	} {
		f := c.chart.Figure("", "", "")
		svg := string(f.SVG())
		if end := f.Frame().To; math.Abs(end-c.end) > 1e-9 || !strings.Contains(svg, c.label) || strings.Contains(svg, "storm") != c.shaded {
			t.Errorf("%s: the axis ends at %v, want %v; or its label is not %q; or the fault's shading is not %v", name, end, c.end, c.label, c.shaded)
		}
	}
}

func TestAFrameReadsWhatIsDrawn(t *testing.T) {
	f := timedChart(SimulatedClock(timedCurve(1))).Figure("", "", "")
	zoomed := f.Viewed(View{From: 9, To: 41})
	frame := zoomed.Frame()
	readings := frame.Lines[0].Readings
	if len(readings) != 4 {
		t.Fatalf("from 9 to 41 s there are %v", readings)
	}
	half := readings[2]
	if half.At != "round 5, 25 s" || half.Value != "−5" || math.Abs(float64(half.X)-(frame.Left+frame.Right)/2) > 0.01 {
		t.Errorf("half way, in %+v, is %+v", frame, half)
	}
	if !strings.Contains(string(zoomed.SVG()), "storm") || strings.Contains(string(f.Viewed(View{From: 1, To: 20}).SVG()), "storm") {
		t.Error("the fault is not shaded from 25 to 36 s")
	}
	for _, v := range []View{{From: 5, To: 5}, {From: math.NaN(), To: 3}, {To: math.Inf(1)}} {
		if to := f.Viewed(v).Frame().To; to != 100 {
			t.Errorf("%v ends the axis at %v", v, to)
		}
	}
}
