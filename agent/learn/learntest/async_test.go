package learntest_test

import (
	"math"
	"testing"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/learn/learntest"
	"github.com/psimesh/psimesh/agent/strategy"
)

func TestAsynchronousStrategiesCooperateAndRestore(t *testing.T) {
	options := learn.Options{StepSize: 0.01}
	for _, s := range []learn.Strategy{&strategy.Gossip{Options: options}, &strategy.ADPSGD{Options: options}, &strategy.GossipLearning{Options: options}} {
		near := learntest.New(t, learntest.Setup{Strategy: s, Latency: 0.3}).Run(2000).Error()
		alone := learntest.New(t, learntest.Setup{Strategy: s, Loss: 1}).Run(2000).Error()
		t.Logf("%T ends %.3f from the optimum, and %.3f without its messages", s, near, alone)
		if near > alone/3 {
			t.Errorf("%T gains too little from its messages", s)
		}
		// Messages are under way at the checkpoint.
		learntest.New(t, learntest.Setup{Strategy: s, Latency: 3, Loss: 0.2, Noise: 0.1, Trials: 3}).Run(30).Cut(0, 1).Run(7).CheckRestores(60)
	}
}

func TestAMessageTakesItsLatency(t *testing.T) {
	after := func(rounds int, setup learntest.Setup) float64 {
		setup.Strategy = &strategy.GossipLearning{Options: learn.Options{StepSize: 0.1}}
		network, sum := learntest.New(t, setup).Run(rounds), 0.0
		for k := range 6 {
			sum += math.Abs(network.Estimate(k, 0)[0])
		}
		return sum
	}
	slow, lost := learntest.Setup{Latency: 5}, learntest.Setup{Loss: 1}
	if after(20, slow) != after(20, lost) || after(24, slow) == after(24, lost) {
		t.Error("the first messages did not come between 5 s and 6 s")
	}
}
