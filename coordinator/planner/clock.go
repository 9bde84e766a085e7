package planner

import (
	"time"

	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/section"
)

// shortestPeriod is below what any machine keeps, and keeps rounds countable.
const shortestPeriod = time.Microsecond

func (p *Plan) checkClock() error {
	s := p.Scenario
	// Lockstep at a pace heeds the network only under a deadline, or with asynchronous agents.
	needsTime := s.Network != nil || p.asynchronous()
	if !s.Given("clock") && needsTime && (s.Pace == 0 || s.Deadline == 0 && !p.asynchronous()) {
		s.Clock = scenario.Simulated
	}
	if s.Clock == scenario.Simulated && s.Pace == 0 {
		s.Pace = s.Deadline
	}
	p.Program.Deadlines = s.Clock == scenario.Realtime
	switch {
	case s.Deadline > s.Pace:
		return section.Errorf("deadline", "must not be longer than the pace, which is %v", time.Duration(s.Pace))
	case !p.Program.Deadlines:
	case time.Duration(s.Pace) < shortestPeriod:
		return section.Errorf("pace", "the realtime clock needs the period of a round, such as pace: 20ms")
	case s.Compression.Kind != "":
		return section.Errorf("compression", "its frames are differences, so none may be missed; use the lockstep clock")
	case s.Observer != nil && s.Observer.Record != "":
		return section.Errorf("observer.record", "on the wall clock the observer may miss rounds; use the lockstep clock, or `psimesh observe --record`")
	case s.Deadline == 0:
		s.Deadline = s.Pace
	}
	return nil
}

// RealPace returns the period that a run really waits out, or 0.
func (p *Plan) RealPace() time.Duration {
	if p.Scenario.Clock == scenario.Simulated {
		return 0
	}
	return time.Duration(p.Scenario.Pace)
}

// Clock returns the timing of a run on the wall clock.
func (p *Plan) Clock() proto.Clock {
	return proto.Clock{Period: time.Duration(p.Scenario.Pace), Deadline: time.Duration(p.Scenario.Deadline)}
}
