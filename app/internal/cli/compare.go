package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// draftComparison validates every run, one plan at a time. Infeasible weights
// are a finding, unless no run has any others.
func (a *app) draftComparison(ctx context.Context, name string, grid *scenario.Grid) (*compare.Draft, error) {
	draft := compare.NewDraft(name, grid)
	// Reading is quick and planning may not be, so a mistyped last case is found first.
	for _, planning := range []bool{false, true} {
		for i := range grid.Runs() {
			v, err := grid.Variant(i)
			run := compare.Run{Setting: compare.Setting{Case: v.Case, Values: v.Values}}
			var s *scenario.Scenario
			if err == nil {
				s, err = a.decode(v.Document)
			}
			if err == nil && s.Rounds == scenario.Forever {
				err = s.Locate(section.Errorf("rounds", "the runs of a comparison must end; give a number"))
			}
			if err == nil && planning {
				err = a.draftRun(ctx, draft, run, s)
			}
			if label := draft.Label(run.Setting); err != nil && label != "" {
				return nil, fmt.Errorf("in %s: %w", format.Quote(label), err)
			} else if err != nil {
				return nil, err
			}
		}
	}
	if !slices.ContainsFunc(draft.Runs, func(r compare.Run) bool { return r.Status != compare.Infeasible }) {
		return nil, fmt.Errorf("no run has feasible weights; in %s: %s", format.Quote(draft.RunLabel(0)), draft.Runs[0].Error)
	}
	return draft, nil
}

func (a *app) draftRun(ctx context.Context, draft *compare.Draft, run compare.Run, s *scenario.Scenario) error {
	run.Seed = s.Seed
	p, err := a.resolve(ctx, s, nil)
	if infeasible, ok := errors.AsType[*weights.Infeasible](err); ok {
		run.Status, run.Error = compare.Infeasible, infeasible.Error()
		return draft.Add(run, s)
	} else if err != nil {
		return err
	}
	defer p.Close()
	return draft.AddPlan(run, p)
}

func checkFigures(d *scenario.Document, grid *scenario.Grid) error {
	for i, figure := range grid.Figures {
		if err := result.CheckFigure(figure); err != nil {
			return d.Locate(section.Within("figure."+strconv.Itoa(i), err))
		}
	}
	return nil
}

func (a *app) checkComparison(ctx context.Context, name string, grid *scenario.Grid) error {
	draft, err := a.draftComparison(ctx, name, grid)
	if err != nil {
		return err
	}
	if err := a.printComparison(&draft.Comparison); err != nil {
		return err
	}
	return exitOfComparison(&draft.Comparison, func(*result.Summary) error { return nil })
}

func (a *app) runComparison(ctx context.Context, stage *stage, name string, grid *scenario.Grid, out string) error {
	draft, err := a.draftComparison(ctx, name, grid)
	if err != nil {
		return err
	}
	folder, err := draft.Create(out)
	if err != nil {
		return err
	}
	defer folder.Close() //nolint:errcheck // the results are written by then
	return a.finishComparison(ctx, stage, folder)
}

func (a *app) resumeComparison(ctx context.Context, stage *stage, dir string) error {
	folder, err := compare.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close() //nolint:errcheck // the results are written by then
	if folder.Status == result.Completed {
		fmt.Fprintln(a.stderr, "This comparison has ended; there is nothing to resume.")
	}
	return a.finishComparison(ctx, stage, folder)
}

// mostRunsWithFigures is the largest comparison whose runs get reports of their own.
const mostRunsWithFigures = 8

// finishComparison carries out the runs that have not ended, and reports on all.
func (a *app) finishComparison(ctx context.Context, stage *stage, folder *compare.Folder) error {
	fmt.Fprintf(a.stderr, "%s: %d runs, in %s\n", format.Printable(folder.Scenario), len(folder.Runs), format.Printable(folder.Folder))
	x := launch.Experiment{SkipFigures: len(folder.Runs) > mostRunsWithFigures}
	pending := func(r *compare.Run) bool { return !r.Ended() }
	stopped := eachRun(ctx, stage, folder.Comparison, pending, func(r *compare.Run) (*result.Summary, error) {
		if folder.Begun(r) {
			return a.resumeRun(ctx, stage, x, folder.Dir(r))
		}
		d, err := folder.Begin(r)
		if err != nil {
			return nil, err
		}
		return a.runDocument(ctx, stage, x, d, folder.Dir(r))
	})
	if err := errors.Join(folder.WriteTables(), a.reportComparison(ctx, folder)); err != nil {
		return &exitError{exitFailed, err}
	}
	if err := errors.Join(stopped, a.printComparison(folder.Comparison)); err != nil {
		return err
	}
	return exitOfComparison(folder.Comparison, exitOf)
}

func (a *app) reportComparison(ctx context.Context, folder *compare.Folder) error {
	first := slices.IndexFunc(folder.Runs, func(r compare.Run) bool { return r.Status == result.Completed })
	if !folder.Smooth || first < 0 || ctx.Err() != nil {
		return folder.WriteReport(nil)
	}
	p, err := a.planStored(ctx, folder.Dir(&folder.Runs[first]))
	if err != nil {
		return err
	}
	defer p.Close()
	return folder.WriteReport(p)
}

// eachRun records what do makes of each chosen run. It gives up on a series of
// failures, whose cause is then likely to be the machines.
func eachRun(ctx context.Context, stage *stage, c *compare.Comparison, chosen func(*compare.Run) bool, do func(*compare.Run) (*result.Summary, error)) error {
	const mostFailuresInARow = 3
	failures := 0
	for i := range c.Runs {
		r := &c.Runs[i]
		if !chosen(r) {
			continue
		}
		stage.display.caption = fmt.Sprintf("run %d of %d: %s", i+1, len(c.Runs), c.RunLabel(i))
		summary, err := do(r)
		if err == nil {
			r.Record(summary)
		}
		switch {
		case ctx.Err() != nil || err == nil && r.Status == result.Interrupted:
			return nil
		case err != nil:
			return fmt.Errorf("in %s: %w", format.Quote(c.RunLabel(i)), err)
		case r.Status != result.Failed:
			failures = 0
		default:
			if failures++; failures == mostFailuresInARow {
				return &exitError{exitFailed, fmt.Errorf("%d runs in a row failed, so the comparison stops: %s", failures, r.Error)}
			}
		}
	}
	return nil
}

// replayComparison computes every run again. With out, each gets a run folder in it.
func (a *app) replayComparison(ctx context.Context, stage *stage, dir, out string) error {
	c, err := compare.Read(dir)
	if err != nil {
		return err
	}
	if c.Status != result.Completed {
		return fmt.Errorf("the comparison in %s has runs with no digest to compare with; finish it with `psimesh resume`", c.Folder)
	}
	if err := result.CheckEmpty(out); err != nil {
		return err
	}
	original := *c
	c.Runs = slices.Clone(c.Runs)
	c.Folder = ""
	ran := func(r *compare.Run) bool { return r.Status != compare.Infeasible }
	for i := range c.Runs {
		if r := &c.Runs[i]; ran(r) {
			r.Status, r.Error, r.Summary = compare.Waiting, "", nil
		}
	}
	stopped := eachRun(ctx, stage, c, ran, func(r *compare.Run) (*result.Summary, error) {
		if out == "" {
			return a.replayRun(ctx, stage, original.Dir(r), "")
		}
		return a.replayRun(ctx, stage, original.Dir(r), filepath.Join(out, r.Folder))
	})
	c.Conclude()
	if err := errors.Join(stopped, a.printComparison(c)); err != nil {
		return err
	}
	c.Runs = slices.DeleteFunc(c.Runs, func(r compare.Run) bool { return !ran(&r) })
	return exitOfComparison(c, exitOfReplay)
}
