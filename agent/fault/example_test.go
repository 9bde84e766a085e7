package fault_test

import (
	"fmt"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
)

// clip is a link that cannot carry large values.
type clip struct {
	fault.Window
	fault.LinkScope
	Limit float64 `json:"limit" above:"0" doc:"the largest size that gets through"`
}

func (*clip) Disturbs() learn.Disturbance { return learn.Noise }

func (c *clip) Pass(frame *fault.Frame) {
	values := frame.Alter().V
	for i, v := range values {
		values[i] = min(max(v, -c.Limit), c.Limit)
	}
}

func ExamplePasser() {
	sent := learn.Mat{Dim: 3, Lanes: 1, V: []float64{-5, 0.5, 2}}
	frame := fault.Frame{Tally: &plan.FaultTally{}}
	frame.Reset(sent)
	(&clip{Limit: 1}).Pass(&frame)
	fmt.Println(sent.V, frame.Values.V, frame.Tally.Altered)
	// Output: [-5 0.5 2] [-1 0.5 1] 1
}
