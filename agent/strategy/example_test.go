package strategy_test

import (
	"fmt"
	"testing"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/learn/learntest"
	"github.com/psimesh/psimesh/agent/strategy"
)

// Where the agents' costs differ, diffusion keeps a bias that falls with the step size.
func ExampleATC() {
	var t testing.T // in a test, its own
	bias := func(step float64) float64 {
		atc := &strategy.ATC{Options: learn.Options{StepSize: step}}
		return learntest.New(&t, learntest.Setup{Strategy: atc}).Run(2000).Error()
	}
	fmt.Println(bias(0.01) < bias(0.1)/5)
	// Output: true
}
