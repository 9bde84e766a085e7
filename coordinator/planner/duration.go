package planner

import (
	"time"

	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// countRounds replaces a duration by the rounds that begin within it.
func (p *Plan) countRounds() error {
	s := p.Scenario
	switch {
	case s.Duration == nil:
		return nil
	case s.Given("rounds"):
		return section.Errorf("duration", "give rounds or duration, not both")
	case *s.Duration == 0:
		return section.Errorf("duration", "must be above 0")
	case s.Pace == 0:
		return section.Errorf("duration", "a time needs a pace, such as pace: 20ms, or clock: simulated; without them, give rounds")
	}
	after := schedule.Paced(s.Pace).Round(time.Duration(*s.Duration))
	if after == plan.Forever {
		return section.Errorf("duration", "that is more than the limit of %d rounds", scenario.MaxRounds)
	}
	s.Rounds, s.Duration = scenario.Rounds(after-1), nil
	return nil
}
