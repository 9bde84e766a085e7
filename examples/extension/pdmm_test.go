package main

import (
	"testing"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/learn/learntest"
)

func TestPDMMReachesTheOptimumAcrossACut(t *testing.T) {
	network := learntest.New(t, learntest.Setup{Strategy: &PDMM{learn.Options{StepSize: 0.2}, 1}})
	network.Run(10).Cut(0, 1).Run(1000)
	if !(network.Error() < 1e-9) {
		t.Errorf("an agent is %g from the optimum", network.Error())
	}
	network.CheckRestores(10)
}
