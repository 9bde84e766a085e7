package estimate_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto/plan"
)

// system is an autoregression on a random acyclic graph, with ways to spoil it.
type system struct {
	*rand.Rand
	series, shown, links int
	own                  float64
	lag                  int // of the links
	every                int // the rounds for each row
	noise                func(time, i int) float64
	// added is put on top of what is recorded.
	added func(time, i int) float64
}

func newSystem(seed int) *system {
	s := &system{Rand: rand.New(rand.NewPCG(uint64(seed), 7)), series: 10, shown: 10, links: 12, own: 0.5, lag: 1, every: 1}
	s.noise = func(int, int) float64 { return s.NormFloat64() }
	s.added = func(int, int) float64 { return 0 }
	return s
}

func (s *system) draws(low, high float64) (values []float64) {
	for range s.series {
		values = append(values, low+(high-low)*s.Float64())
	}
	return values
}

// driver returns a hidden autoregression, which moves once in each round.
func (s *system) driver(memory float64) func(time int) float64 {
	value, now := 0.0, -1
	return func(time int) float64 {
		if time != now {
			value = memory*value + s.NormFloat64()
			now = time
		}
		return value
	}
}

// observe records runs of so many rows.
func (s *system) observe(t *testing.T, runs, rows int) *score.Report {
	t.Helper()
	const settling = 50
	order := s.Perm(s.series)
	parents := make([]map[int]float64, s.series)
	for i := range parents {
		parents[i] = map[int]float64{}
	}
	var shown []graph.Link
	for placed := 0; placed < s.links; {
		a, b := s.IntN(s.series), s.IntN(s.series)
		if from, to := order[a], order[b]; a < b && parents[to][from] == 0 {
			parents[to][from] = (0.25 + 0.2*s.Float64()) * float64(2*s.IntN(2)-1)
			placed++
			if max(from, to) < s.shown {
				shown = append(shown, graph.Link{From: from, To: to})
			}
		}
	}
	tomograph := newRecorded(t, s.shown)
	row := slices.Collect(slices.Chunk(make([]float64, s.shown), 1))
	for run := range runs {
		x := slices.Collect(slices.Chunk(make([]float64, (settling+rows*s.every)*s.series), s.series))
		for time := 1 + s.lag; time < len(x); time++ {
			for _, i := range order {
				x[time][i] = s.own*x[time-1][i] + s.noise(time, i)
				for _, from := range order {
					x[time][i] += parents[i][from] * x[time-s.lag][from]
					if s.lag == 0 {
						x[time][i] += parents[i][from] * (0.5*x[time][from] - 1.5*s.own*x[time-1][from])
					}
				}
			}
		}
		for r := range rows {
			for i := range row {
				row[i][0] = x[settling+r*s.every][i] + s.added(run*rows+r, i)
			}
			tomograph.Add(run*rows+r, row, nil)
		}
		tomograph.Restart()
	}
	return scoreRecorded(tomograph, graph.New(graph.Numbered(s.shown), shown, false))
}

func newRecorded(t *testing.T, series int) *estimate.Tomograph {
	t.Helper()
	tomograph, err := estimate.NewTomograph(plan.Observer{
		Names: graph.Numbered(series), Dims: slices.Repeat([]int{1}, series), Trials: 1,
		Taps: plan.TapsPsi, Estimator: estimate.Auto, Level: 0.001, Recorded: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	return tomograph
}

// scoreRecorded takes the series for the graph's first agents.
func scoreRecorded(tomograph *estimate.Tomograph, truth *graph.Graph) *score.Report {
	r := tomograph.Result()
	return score.AgainstGraph(r, truth, num.UpTo(len(r.Names)))
}

func TestSeriesThatMisleadAnObserver(t *testing.T) {
	for _, c := range []struct {
		name string
		// found is the share of the links that must be found, and with it no false link may be listed.
		found      float64
		conclusive bool
		says       string
		spoil      func(s *system)
	}{
		{"plain", 1, true, "lags up to 24", func(*system) {}},
		{"instant", 0.9, false, "within a sample", func(s *system) { s.lag = 0 }},
		{"lag 8", 1, false, "8 samples apart", func(s *system) { s.lag = 8 }},
		{"subsampled", 0, false, "", func(s *system) { s.own, s.every = 0.7, 3 }},
		{"hidden", 0, false, "", func(s *system) { s.series, s.links = 15, 24 }},
		{"noisy", 0, false, "", func(s *system) { s.added = func(int, int) float64 { return 0.6 * s.NormFloat64() } }},
		{"season", 1, true, "seasonal", func(s *system) {
			phases := s.draws(0, 2*math.Pi)
			s.added = func(time, i int) float64 { return 3 * math.Sin(2*math.Pi*float64(time)/24+phases[i]) }
		}},
		{"weekly", 1, true, "seasonal", func(s *system) {
			sizes := s.draws(0, 4)
			s.added = func(time, i int) float64 { return sizes[i] * float64(time%7/5) }
		}},
		{"shift", 1, true, "level shift", func(s *system) {
			s.added = func(time, i int) float64 { return 8 * float64(time/1100*(i%2)) }
		}},
		{"driver of three", 0, false, "", func(s *system) {
			driver := s.driver(0.5)
			s.noise = func(time, i int) float64 { return s.NormFloat64() + 0.7*driver(time)*float64((9-i)/7) }
		}},
		{"driver of all", 0.9, false, "most series share", func(s *system) {
			driver, loadings := s.driver(0.9), s.draws(0.2, 0.8)
			s.noise = func(time, i int) float64 { return s.NormFloat64() + loadings[i]*driver(time) }
		}},
		{"counts", 0.9, false, "", func(s *system) {
			s.noise = func(int, int) float64 { return math.Floor(s.Float64() + 0.01) }
		}},
		{"shared volatility", 0.9, false, "", func(s *system) {
			driver := s.driver(0.97)
			s.noise = func(time, _ int) float64 { return s.NormFloat64() * math.Exp(0.25*driver(time)) }
		}},
	} {
		var o outcomes
		list, _ := seeds(t, 2)
		for _, seed := range list {
			s := newSystem(seed)
			c.spoil(s)
			r := s.observe(t, 1, 2000)
			o.add(r)
			if !strings.Contains(r.Reason, c.says) {
				t.Errorf("%s, seed %d: %s", c.name, seed, describe(r))
			}
		}
		t.Logf("%s: %v", c.name, &o)
		if o.wrong > 0 || o.missed > (1-c.found)*o.links || c.found > 0 && o.falseLinks > float64(o.runs/20) || c.conclusive && 10*o.conclusive < 9*o.runs {
			t.Errorf("%s falls short", c.name)
		}
	}
}

// A hidden series lends one pair a weight that just passes the test, and a trace that just fails it.
func TestAFaintTraceOfAHiddenSeriesCountsAgainstItsPair(t *testing.T) {
	s := newSystem(21)
	s.series, s.links = 15, 24
	if r := s.observe(t, 1, 2000); wrong(r) {
		t.Error(describe(r))
	}
}

func TestManyShortRunsAreUsedInFull(t *testing.T) {
	const runs, rows = 1500, 5
	r := newSystem(1).observe(t, runs, rows)
	wantExact(t, r)
	if r.Samples < runs*(rows-2) {
		t.Errorf("only %d samples were used", r.Samples)
	}
	// A mean for each run biases the weights, which must not become links.
	s := newSystem(1)
	s.added = func(time, i int) float64 { return 10 * math.Sin(float64(time/rows*(i+1))) }
	if r := s.observe(t, runs, rows); wrong(r) {
		t.Error(describe(r))
	}
}

// The stimulus reaches one series a sample after another. The last case spans two batches.
func TestAStimulusThatRunsShareWithholdsTheVerdict(t *testing.T) {
	for _, c := range []struct{ runs, rows int }{{60, 100}, {3, 1500}, {400, 12}, {55, 1000}} {
		s := newSystem(1)
		s.own, s.links = 0, 0
		stimulus := make([]float64, c.rows+1)
		for time := range stimulus {
			stimulus[time] = 0.5 * s.NormFloat64()
		}
		s.added = func(time, i int) float64 {
			if i > 1 {
				return 0
			}
			return stimulus[time%c.rows+1-i]
		}
		if r := s.observe(t, c.runs, c.rows); r.Verdict != estimate.Inconclusive || !strings.Contains(r.Reason, "stimulus") {
			t.Errorf("%v: %s", c, describe(r))
		}
		wantExact(t, newSystem(1).observe(t, c.runs, c.rows))
	}
}

// The model is that of Santos et al.: 30 of 120 agents, all of which share noise 200 times their own.
func TestPairsAreSortedUnderStrongSharedNoise(t *testing.T) {
	const agents, taps, samples, shared = 120, 30, 112000, 200
	list, _ := seeds(t, 2)
	right := 0.0
	for _, seed := range list {
		g := randomGraph(uint64(seed), agents, 0.7, false)
		degree := len(slices.MaxFunc(g.Neighbours, func(a, b []int) int { return len(a) - len(b) }))
		rows := slices.Collect(slices.Chunk(make([]float64, agents*agents), agents))
		for k, neighbours := range g.Neighbours {
			rows[k][k] = 0.75
			for _, l := range neighbours {
				rows[k][l] = 0.75 * 0.9 / float64(degree)
				rows[k][k] -= rows[k][l]
			}
		}
		rng, tomograph := rand.New(rand.NewPCG(uint64(seed), 1)), newRecorded(t, taps)
		y, next := make([]float64, agents), make([]float64, agents)
		for round := range samples {
			common := shared * rng.NormFloat64()
			for k := range next {
				next[k] = common + rng.NormFloat64()
			}
			kernel.AddProducts(next, rows, [][]float64{y})
			y, next = next, y
			tomograph.Add(round, slices.Collect(slices.Chunk(y[:taps], 1)), nil)
		}
		r := scoreRecorded(tomograph, g)
		t.Log(describe(r))
		if wrong(r) {
			t.Fail()
		}
		right += (1 - r.Wrong.Value) / float64(len(list))
	}
	t.Logf("%.3f of the pairs are right", right)
	if right < 0.88 {
		t.Fail()
	}
}
