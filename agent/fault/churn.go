package fault

import (
	"fmt"
	"math"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/plan"
)

// Churn makes each agent leave and come back by a two-state chain of its own.
// In the long run a share pD/(1 + pD) of them is down, for a Probability p and
// a Downtime D.
type Churn struct {
	Window
	AgentScope
	Return
	Probability float64 `json:"probability" min:"0" max:"1" required:"true" doc:"the chance that an agent leaves in a round"`
	Downtime    float64 `json:"downtime" min:"1" doc:"for how many rounds it stays away, on average"`
}

// Describe implements Describer.
func (c *Churn) Describe() string {
	return fmt.Sprintf("an agent leaves with a chance of %s in each round, and stays away for %g rounds on average", percent(c.Probability), c.Downtime)
}

// Disturbs implements Fault.
func (*Churn) Disturbs() learn.Disturbance { return learn.Departure }

// Restless implements Restless.
func (*Churn) Restless() {}

// Timeline implements Outage. It draws how long each stay lasts, so a round in
// which nobody moves costs nothing.
func (c *Churn) Timeline(n Network) (Timeline, error) {
	type stay struct {
		down bool
		ends int // the first round of the next stay
	}
	begin := func(agent, round int, down bool) stay {
		chance := c.Probability
		if down {
			chance = 1 / c.Downtime
		}
		return stay{down, round + geometric(uniform(n.Key.At(agent, 0, round)), chance, plan.Forever-round)}
	}
	stays, latest := make([]stay, len(n.Scope.Agents)), plan.Forever
	return func(round int) (absent Absence, next int) {
		next = plan.Forever
		for i, agent := range n.Scope.Agents {
			if round < latest {
				stays[i] = begin(agent, c.FromRound-1, false)
			}
			for stays[i].ends <= round {
				stays[i] = begin(agent, stays[i].ends, !stays[i].down)
			}
			if stays[i].down {
				absent.Agents = append(absent.Agents, agent)
			}
			next = min(next, stays[i].ends)
		}
		latest = round
		return absent, next
	}, nil
}

// geometric turns a uniform number into the number of tries up to the first success.
func geometric(u, chance float64, most int) int {
	if chance == 0 {
		return most
	}
	return int(min(1+math.Floor(math.Log(u)/math.Log1p(-chance)), float64(most)))
}
