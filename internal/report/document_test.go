package report

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/agent/cost"
	"github.com/psimesh/psimesh/agent/round"
	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/coordinator/curve"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func planOf(text string) *planner.Plan {
	s := must(must(scenario.Read(strings.NewReader(text), "test")).Decode(round.Kinds{Tasks: cost.Kinds, Strategies: strategy.Kinds}))
	return must(planner.Make(context.Background(), s, planner.Options{}))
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
	p, c, dir := planOf("graph: {kind: erdos-renyi, agents: 50, probability: 0.33}"), falling(2000), b.TempDir()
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
