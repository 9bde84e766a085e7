package schedule_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/testkit"
)

func TestPhasesAreReadOffTheCurve(t *testing.T) {
	var c curve.Curve
	for round := 1; round <= 300; round++ {
		db := when(round < 10, 0.0, when(within(round, 100, 199), -10.0, -30))
		if within(round, 200, 219) {
			db = float64(190 - round) // within 1 dB from round 219
			db -= 0.01
		}
		c = append(c, curve.Point{Round: round, Rounds: 1, MSD: math.Pow(10, db/10)})
	}
	s := world{faults: `{"kind":"partition","from_round":100,"to_round":199}`}.start(t).schedule
	if got, want := s.Measure(c, nil).Lines()[1], "  -30.0 dB before, -10.0 dB during, -30.0 dB after, a cost of 20.0 dB, a peak of -10.0 dB, recovered in 19 rounds"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := s.Measure(c[:210], nil).Lines()[1]; !strings.HasSuffix(got, "not recovered") {
		t.Errorf("got %q for a run that ends too soon", got)
	}
	later := world{faults: `{"kind":"cut","from_round":100,"to_round":219},{"kind":"cut","from_round":230}`}.start(t).schedule
	near(t, "the error between two faults", *later.Measure(c, nil).Faults[1].Before, -30, 1e-9)
	for i := range c {
		c[i].MSD = []float64{math.Inf(1), math.NaN(), 0}[i/100]
	}
	for _, c := range []curve.Curve{c, nil} {
		_, err := json.Marshal(s.Measure(c, nil))
		testkit.NoError(t, err)
	}
	if (world{}).start(t).to(1).report() != nil {
		t.Error("a run without faults has a report on them")
	}
}

func TestTheDescentFromTheStartIsNoFaultsDoing(t *testing.T) {
	var c curve.Curve
	for round := 1; round <= 600; round++ {
		c = append(c, curve.Point{Round: round, Rounds: 1, MSD: math.Exp(-float64(round) / 200)})
	}
	s := world{faults: `{"kind":"delay","rounds":1},{"kind":"loss","probability":0.1,"from_round":200,"to_round":400}`}.start(t).schedule
	if r := s.Measure(c, nil); r.Peak != nil || r.Cost != nil || r.Recovered != nil {
		t.Errorf("a curve that only falls has %q", r.Lines())
	}
}

func TestAFaultIsNotChargedWithWhatOverlapsIt(t *testing.T) {
	// The first fault raises the error by 20 dB, which then falls by 1 dB in 10 rounds. The second does nothing.
	var c curve.Curve
	for round := 1; round <= 2000; round++ {
		db := when(round < 800, -30, max(-10.01-float64(max(round-1000, 0))/10, -30))
		c = append(c, curve.Point{Round: round, Rounds: 1, MSD: math.Pow(10, (db+0.01*math.Sin(float64(round*round)))/10)})
	}
	for _, harmless := range [][2]int{{900, 1010}, {990, 1100}, {1001, 1010}} {
		faults := fmt.Sprintf(`{"kind":"noise","variance":1,"from_round":800,"to_round":1000},{"kind":"loss","probability":0.1,"from_round":%d,"to_round":%d}`, harmless[0], harmless[1])
		r := world{faults: faults}.start(t).schedule.Measure(c, nil)
		if cost := r.Faults[1].Cost; cost != nil {
			t.Errorf("a harmless fault in rounds %v costs %.1f dB", harmless, *cost)
		}
		for i, end := range []int{1000, harmless[1]} {
			near(t, "the round of recovery", float64(end+1+*r.Faults[i].Recovery), 1190, 1)
		}
	}
}

func TestAnEarlyFaultIsNotChargedWithTheDescent(t *testing.T) {
	var c curve.Curve
	for round := 1; round <= 1000; round++ {
		c = append(c, curve.Point{Round: round, Rounds: 1, MSD: math.Exp(-float64(round)/50) + 1e-3})
	}
	for _, from := range []int{1, 5, 22, 30, 60} {
		s := world{faults: fmt.Sprintf(`{"kind":"loss","probability":0.1,"from_round":%d,"to_round":200}`, from)}.start(t).schedule
		if r := s.Measure(c, nil); r.Cost != nil {
			t.Errorf("from round %d, got %q", from, r.Lines())
		}
	}
}

func TestNotesNameBrokenAssumptionsAndIdleFaults(t *testing.T) {
	w := world{rounds: 10, strategy: `{"kind":"gradient-tracking"}`, faults: `{"kind":"loss","probability":0.1},{"kind":"time-varying","turns":2},{"kind":"cut","from_round":11}`}
	notes := w.start(t).schedule.Notes()
	if len(notes) != 2 || !strings.HasPrefix(notes[0], "under loss, gradient-tracking") || !strings.HasPrefix(notes[1], "cut never acts") {
		t.Errorf("got %q", notes)
	}
}
