package plan_test

import (
	"fmt"

	"github.com/psimesh/psimesh/proto/plan"
)

// Agent 0 hears 1 and 2. Agent 2 does not hear it, and agent 3 hears it unheard.
func ExampleAgent_Receivers() {
	agent := plan.Agent{Neighbours: []int{1, 2}, OneWay: []int{2}, Listeners: []int{3}}
	fmt.Println(agent.Receivers())
	// Output: [1 3]
}
