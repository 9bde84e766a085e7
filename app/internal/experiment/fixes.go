package experiment

import (
	"slices"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/proto/section"
)

// fixes lists the fixes since format 1 that change what a stored scenario
// computes. Each has a test of whether it can touch a run, which is asked only
// once a replay has differed. CHANGELOG.md tells more of each.
var fixes = []struct {
	name    string
	touches func(*planner.Plan) bool
}{
	{"each graph of a sequence has its own weights", func(p *planner.Plan) bool {
		return repairs(p) && hasFault(p, "time-varying") && (!p.Properties.Signed || uses(p, "push-sum"))
	}},
	{"repairs keep AU = U for an uneven basis", func(p *planner.Plan) bool {
		return repairs(p) && !p.Properties.Signed && (!p.Subspace.IsConsensus() || p.Scenario.Weights.Kind == "optimal" || p.Scenario.Weights.Kind == "file")
	}},
	{"repairs keep the columns' sums at 1", func(p *planner.Plan) bool {
		return repairs(p) && !uses(p, "push-sum") && (!p.Properties.Symmetric || hasFault(p, "cut"))
	}},
	{"redesigned weights suit the strategy", func(p *planner.Plan) bool {
		return repairs(p) && (uses(p, "dgd", "gradient-tracking") || p.Scenario.Weights.Kind == "out-degree" && !uses(p, "push-sum"))
	}},
	{"a robust rule always removes something", func(p *planner.Plan) bool {
		return uses(p, "trimmed-mean") || uses(p, "median") && hasOutage(p)
	}},
	{"push-sum keeps scarce mass back", func(p *planner.Plan) bool { return uses(p, "push-sum") }},
	{"the wall clock holds no ψ that lockstep would not", func(p *planner.Plan) bool {
		return p.Program.Deadlines && hasOutage(p) && (len(p.Scenario.Faults) > 1 || p.Scenario.Coping.Repair == fault.Off)
	}},
	{"a strategy's random numbers are its own", func(p *planner.Plan) bool {
		return !uses(p, "atc", "cta", "dgd", "exact-diffusion", "gradient-tracking", "push-sum", "median", "trimmed-mean")
	}},
}

// readingFix is named where a run's files no longer give its plan, so that no replay can begin.
const readingFix = "If nothing was edited, the first release misread a file, and this one has the fix \"files are read as they were meant\". " +
	"The run's results are then not those of that file; `psimesh view` still shows them."

func fixesThatTouch(p *planner.Plan) (names []string) {
	for _, fix := range fixes {
		if fix.touches(p) {
			names = append(names, fix.name)
		}
	}
	return names
}

func uses(p *planner.Plan, strategies ...string) bool {
	return slices.Contains(strategies, p.Scenario.Strategy.Kind)
}

func hasFault(p *planner.Plan, kinds ...string) bool {
	return slices.ContainsFunc(p.Scenario.Faults, func(f section.Choice[fault.Fault]) bool { return slices.Contains(kinds, f.Kind) })
}

func hasOutage(p *planner.Plan) bool {
	return hasFault(p, "crash", "join", "cut", "partition", "churn", "time-varying")
}

// repairs reports whether the run's weights are ever repaired.
func repairs(p *planner.Plan) bool {
	return hasOutage(p) && p.Scenario.Coping.Repair != fault.Off && p.Subspace != nil && !p.Properties.Identity
}
