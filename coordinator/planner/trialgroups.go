package planner

import (
	"reflect"
	"strings"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/internal/random"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// A group of trials costs its own frames and calls, so it must hold enough to be worth them.
const (
	fewestTrialsInGroup  = 64
	fewestNumbersInFrame = 480
	mostUsualGroups      = 16
)

// planGroups goes by the scenario alone, since the digest covers each group's frames.
func (p *Plan) planGroups() error {
	s := p.Scenario
	cause := p.keepsTrialsTogether()
	switch stored := p.options.Stored; {
	case stored != nil:
		p.Program.Groups = stored.Program.Groups
	case s.TrialGroups > 1 && cause != "":
		return section.Errorf("trial_groups", "%s, so they cannot be in groups", cause)
	case s.TrialGroups > 1 && s.Trials < s.TrialGroups*random.LaneStep:
		return section.Errorf("trial_groups", "each group needs %d trials or more, so %d can make at most %d", random.LaneStep, s.Trials, max(s.Trials/random.LaneStep, 1))
	case s.TrialGroups > 0:
		p.Program.Groups = s.TrialGroups
	case cause == "" && p.allBuiltIn():
		numbers := 0
		for _, dim := range p.dims {
			numbers += dim * s.Trials
		}
		p.Program.Groups = min(s.Trials/fewestTrialsInGroup, numbers/len(p.dims)/fewestNumbersInFrame, mostUsualGroups)
	}
	return nil
}

// keepsTrialsTogether names what needs all trials in one frame, if anything does.
func (p *Plan) keepsTrialsTogether() string {
	s := p.Scenario
	switch {
	case p.Program.Deadlines:
		return "on the wall clock all trials share each frame's fate"
	case p.asynchronous():
		return "all trials share the clocks of asynchronous agents"
	case p.CallsProgram():
		return "a program is called for all trials at once"
	case s.Compression.Kind == "random-k":
		return "random-k draws the entries of all trials from one seed"
	case (p.Program.Peers > 0 || p.turns != nil) && p.delaysSomeTrials():
		return "on a sequence of graphs a late frame gives its link a weight in all trials at once"
	}
	return ""
}

// delaysSomeTrials reports whether a late frame may reach some trials in a round, and not others.
func (p *Plan) delaysSomeTrials() bool {
	for _, f := range p.Scenario.Faults {
		if f.Kind == "delay" || f.Kind == "trace" || f.Kind == "loss" && p.Program.Timing.Mode == plan.Deadline {
			return true
		}
	}
	return false
}

// allBuiltIn is false where a user's code runs, which may draw random numbers that would repeat in each group.
func (p *Plan) allBuiltIn() bool {
	s := p.Scenario
	kinds := []any{s.Task.Value, s.Strategy.Value}
	for _, choice := range s.Faults {
		kinds = append(kinds, choice.Value)
	}
	ours := reflect.TypeFor[agent.Config]().PkgPath() + "/"
	for _, kind := range kinds {
		if !strings.HasPrefix(reflect.Indirect(reflect.ValueOf(kind)).Type().PkgPath(), ours) {
			return false
		}
	}
	return true
}
