package psimesh

import (
	"github.com/psimesh/psimesh/app"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/curve"
)

// Summary has the fields of summary.json, such as Status, Digest and MSD, which
// is in dB. A pointer is nil where its value does not apply.
type Summary = result.Summary

// Point is a row of curves.csv: Round, and the linear errors MSD and MSDTarget.
type Point = curve.Point

// Comparison has the fields of comparison.json. Each of its Runs has a Case, the
// swept Values, a Seed and, once it has run, a Summary.
type Comparison = app.Comparison

// Result is what a run has found.
type Result struct {
	Summary *Summary
	// Folder holds all of the run's files. It is empty unless Options.Out asked for one.
	Folder string
	// Curve is the learning curve. A value that does not apply, such as the standard error of one trial, is NaN.
	Curve []Point
	// Agents names the agents, and Estimates[agent][trial] is an agent's estimate after the last
	// round. There are no estimates if the agents did not all stop at one round, as after a failure.
	Agents    []string
	Estimates [][][]float64

	// Comparison stands for all of the above but Folder, where Resume or Replay was given the folder of one.
	Comparison *Comparison
}

// conclude reads a run's tables, and judges it. Kept says whether its folder will last.
func conclude(summary *Summary, kept bool, judge func(*Summary) error) (*Result, error) {
	r := &Result{Summary: summary}
	unread := r.readTables(summary.Folder)
	if !kept {
		summary.Folder = ""
	}
	r.Folder = summary.Folder
	if err := judge(summary); err != nil {
		return r, err
	}
	return r, unread
}

func (r *Result) readTables(dir string) (err error) {
	if r.Curve, err = result.ReadCurve(dir); err != nil {
		return err
	}
	planned, err := result.ReadPlan(dir)
	if err != nil {
		return err
	}
	r.Agents = planned.Names
	if r.Summary.Digest != "" {
		r.Estimates, err = result.ReadEstimates(dir)
	}
	return err
}

// concludeComparison is conclude for a comparison, which may have stopped early, or never begun.
func concludeComparison(c *Comparison, stopped error, kept bool, judge func(*Comparison) error) (*Comparison, error) {
	if c == nil {
		return nil, stopped
	}
	if !kept {
		c.Folder = ""
		for _, run := range c.Runs {
			if run.Summary != nil {
				run.Summary.Folder = ""
			}
		}
	}
	if stopped != nil {
		return c, stopped
	}
	return c, judge(c)
}

func resultOfComparison(c *Comparison, err error) (*Result, error) {
	if c == nil {
		return nil, err
	}
	return &Result{Folder: c.Folder, Comparison: c}, err
}
