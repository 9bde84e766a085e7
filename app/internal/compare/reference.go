package compare

import (
	"math"
	"slices"

	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/linalg"
	"github.com/psimesh/psimesh/internal/num"
)

// Reference tells whether two runs' errors are measured from the same point. Its
// numbers are projections on a fixed direction, which stand for whole vectors.
type Reference struct {
	Problem float64 `json:"problem"` // the targets or, without any, the data
	Optimum float64 `json:"optimum"`
	Scale   float64 `json:"scale"` // the optimum's norm
}

// referenceOf is nil for a plan without an optimum.
func referenceOf(p *planner.Plan) *Reference {
	if p.Optimum == nil {
		return nil
	}
	project := func(v []float64) float64 {
		direction := linalg.Generic(len(v))
		return linalg.Dot(v, direction) / max(linalg.Norm(direction), 1)
	}
	var parts []float64
	for _, agent := range p.Agents {
		if agent.Shard.Target != nil {
			parts = append(parts, project(agent.Shard.Target))
		} else {
			parts = append(parts, project(agent.Shard.Values))
		}
	}
	optimum := slices.Concat(p.Optimum...)
	reference := &Reference{Problem: project(parts), Optimum: project(optimum), Scale: linalg.Norm(optimum)}
	if !num.Finite(reference.Problem + reference.Optimum + reference.Scale) {
		return nil // JSON cannot hold it
	}
	return reference
}

// optimaDiffer reports whether runs on one problem end with different optima, as under
// different subspaces, or where a crash moved one. Then msd_db cannot rank them.
func (c *Comparison) optimaDiffer() bool {
	const tolerance = 1e-7
	first := map[float64]Run{}
	for _, r := range c.Runs {
		if r.Reference == nil {
			continue
		}
		other, seen := first[r.Reference.Problem]
		if !seen {
			first[r.Reference.Problem] = r
			continue
		}
		apart := math.Abs(r.Reference.Optimum-other.Reference.Optimum) + math.Abs(r.Reference.Scale-other.Reference.Scale)
		if r.Status == result.Completed && other.Status == result.Completed {
			apart += math.Abs(r.optimumShift() - other.optimumShift())
		} else if r.Status == result.Completed {
			first[r.Reference.Problem] = r
		}
		if apart > tolerance*other.Reference.Scale {
			return true
		}
	}
	return false
}

// optimumShift returns how far lasting faults moved the optimum of a completed run.
func (r Run) optimumShift() float64 {
	if faults := r.Summary.Faults; faults != nil && faults.OptimumShift != nil {
		return math.Pow(10, *faults.OptimumShift/20)
	}
	return 0
}

// wholeFigures maps the training figures to those that count every agent's data.
var wholeFigures = map[string]string{
	"training_loss":     "whole_training_loss",
	"training_accuracy": "whole_training_accuracy",
}

// addWholeFigures gives a run that left nobody out the figures that those which did are compared by.
func (c *Comparison) addWholeFigures(r *Run, figures map[string]any) {
	for name, whole := range wholeFigures {
		has := func(run Run) bool {
			if run.Summary == nil {
				return false
			}
			_, ok := run.Summary.Evaluation[whole]
			return ok
		}
		moved := r.hasFaults() && r.Summary.Faults.OptimumMoved
		if value, ok := r.Summary.Evaluation[name]; ok && !has(*r) && !moved && slices.ContainsFunc(c.Runs, has) {
			figures["evaluation."+whole] = value
		}
	}
}

// mainFigure returns the figure that runs are judged by: the user's first, or else
// the first that these runs have, and that means the same in all.
func (c *Comparison) mainFigure(groups []Group) string {
	if len(c.Figures) > 0 {
		return c.Figures[0]
	}
	candidates := []string{"msd_db", "tomography.auc", "msd_target_db", "evaluation.held_out_accuracy", "evaluation.held_out_loss", "evaluation.training_loss"}
	if c.optimaDiffer() {
		candidates = []string{"msd_target_db", "theory.msd_target_db", "evaluation.held_out_loss", "evaluation.whole_training_loss", "evaluation.training_loss", "msd_db"}
	}
	for _, key := range append([]string{"goal.seconds", "goal.round"}, candidates...) {
		if slices.ContainsFunc(groups, func(g Group) bool { return g.Figures[key].Seeds > 0 }) {
			return key
		}
	}
	return ""
}

// measuresSome reports whether a run's errors leave some agents out.
func (r Run) measuresSome() bool { return r.Summary != nil && r.Summary.MeasuredAgents != nil }

func (g Group) optimumMoved() bool {
	return g.Runs[0].hasFaults() && g.Runs[0].Summary.Faults.OptimumMoved
}

// referenceNotes says where errors are measured from different points.
func (c *Comparison) referenceNotes(notes *report.Rows, mainFigure string) {
	switch {
	case !c.optimaDiffer():
	case mainFigure == "msd_db" || slices.Contains(c.Figures, "msd_db"):
		notes.Add("reference", report.Doubt, "the runs have different optima, and msd_db is from each one's own, so it cannot rank them")
	default:
		notes.Add("reference", report.Plain, "the runs have different optima, so they are compared by %s; %s has msd_db, from each one's own", mainFigure, TableFile)
	}
	if c.mixesReferences(mainFigure) {
		notes.Add("reference", report.Plain, "%s", ownReference)
	}
	var moved, partial []string
	for _, g := range c.Kept() {
		if g.optimumMoved() {
			moved = append(moved, c.Label(g.Setting))
		}
		if slices.ContainsFunc(g.Runs, Run.measuresSome) {
			partial = append(partial, c.Label(g.Setting))
		}
	}
	if len(partial) > 0 {
		notes.Add("reference", report.Doubt, "in %s the errors are over only the agents that are up and honest, so losing the worst agents lowers them", format.List(partial))
	}
	if len(moved) > 0 && mainFigure == "msd_db" {
		notes.Add("reference", report.Plain, "in %s the error is from the optimum of the agents that are left and honest", format.List(moved))
	}
}

const ownReference = "the faults' figures are measured from each run's own optimum"

// mixesReferences reports whether the faults' figures stand beside one that is measured from elsewhere.
func (c *Comparison) mixesReferences(mainFigure string) bool {
	return mainFigure != "msd_db" && c.optimaDiffer() && slices.ContainsFunc(c.Runs, Run.hasFaults)
}
