package codec_test

import (
	"testing"

	"github.com/psimesh/psimesh/agent/internal/lockstep"
	"github.com/psimesh/psimesh/agent/node"
	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/proto/plan"
)

// An exact method ends at the optimum only if compression is stable and never
// moves the network's mean.
func TestExactStrategiesStayExactUnderCompression(t *testing.T) {
	for _, c := range []struct{ strategy, codec, keys string }{
		{"exact-diffusion", "quantise", `{"bits":1}`},
		{"exact-diffusion", "quantise", `{}`},
		{"gradient-tracking", "quantise", `{"bits":2}`},
		{"gradient-tracking", "quantise", `{"bits":3}`},
		{"gradient-tracking", "top-k", `{}`},
		{"gradient-tracking", "random-k", `{"share":0.25}`},
		{"gradient-tracking", "qsgd", `{}`},
		{"exact-diffusion", "qsgd", `{}`},
		{"extra", "quantise", `{}`},
		{"gradient-tracking", "top-k", `{"share":0.05,"mixing":0.08}`},
	} {
		t.Run(c.strategy+" "+c.codec+c.keys, func(t *testing.T) {
			shards := lockstep.Bowls(7, 40, 1)
			network := lockstep.New(t, lockstep.Setup{
				Kinds: node.Kinds{Strategies: strategy.Kinds}, Shards: shards, Weights: lockstep.Circulant(7, 2),
				Program: plan.Program{
					Trials: 2, Compression: lockstep.Section(c.codec, c.keys),
					Task: lockstep.Section("bowl", `{}`), Strategy: lockstep.Section(c.strategy, `{"step_size":0.05}`),
				},
			})
			network.Run(10).CheckRestores(10)
			if gap := lockstep.Distance(network.Run(1500).Estimates(1), lockstep.Agreement(shards)); gap > 1e-10 {
				t.Errorf("ends %g from the optimum", gap)
			}
		})
	}
}
