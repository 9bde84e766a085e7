package experiment

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
)

// maxRunsWithFigures is the largest comparison whose runs get reports of their own.
const maxRunsWithFigures = 8

// Compare carries out every run of a scenario, in a folder that is chosen as by
// Run, or that holds a comparison to add to. A comparison that stops early is returned beside the error.
func (r *Runner) Compare(ctx context.Context, s Scenario, out string) (*compare.Comparison, error) {
	draft, err := r.planner().Draft(ctx, s)
	if err != nil {
		return nil, err
	}
	store := draft.Create
	if out != "" && compare.Holds(out) {
		store = draft.Extend
	}
	folder, err := store(out)
	if err != nil {
		return nil, err
	}
	defer folder.Close() //nolint:errcheck // the results are written by then
	if err := result.WriteCommand(folder.Folder, r.Command); err != nil {
		return nil, mark(ErrFailed, err)
	}
	return r.finishComparison(ctx, folder)
}

// ResumeComparison finishes the comparison in dir.
func (r *Runner) ResumeComparison(ctx context.Context, dir string) (*compare.Comparison, error) {
	folder, err := compare.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close() //nolint:errcheck // the results are written by then
	if folder.Status == result.Completed {
		r.remark("This comparison has ended; there is nothing to resume.")
	} else if _, err := result.CheckEdits(folder.Folder); err != nil {
		return nil, err
	}
	return r.finishComparison(ctx, folder)
}

// finishComparison carries out the runs that have not ended, and reports on all.
func (r *Runner) finishComparison(ctx context.Context, folder *compare.Folder) (*compare.Comparison, error) {
	r.remark(fmt.Sprintf("%s: %d runs, in %s", format.Printable(folder.Scenario), len(folder.Runs), format.Printable(folder.Folder)))
	x := launch.Experiment{SkipFigures: len(folder.Runs) > maxRunsWithFigures}
	pending := func(run *compare.Run) bool { return !run.Ended() }
	stopped := r.eachRun(ctx, folder.Comparison, pending, func(ctx context.Context, r *Runner, run *compare.Run) (*result.Summary, error) {
		if folder.Begun(run) {
			return r.resume(ctx, x, folder.Dir(run))
		}
		d, err := folder.Begin(run)
		if err != nil {
			return nil, err
		}
		return r.run(ctx, x, Scenario{Document: d, File: folder.ScenarioFile(run)}, folder.Dir(run))
	})
	if err := errors.Join(folder.WriteTables(), r.report(ctx, folder)); err != nil {
		return nil, mark(ErrFailed, err)
	}
	return folder.Comparison, stopped
}

func (r *Runner) report(ctx context.Context, folder *compare.Folder) error {
	if r.SkipFigures {
		return nil
	}
	first := slices.IndexFunc(folder.Runs, func(run compare.Run) bool { return run.Status == result.Completed })
	if !folder.DrawsSmoothness() || first < 0 || ctx.Err() != nil {
		return folder.WriteReport(nil)
	}
	p, err := r.planner().planStored(ctx, folder.Dir(&folder.Runs[first]), 0)
	if err != nil {
		return err
	}
	defer p.Close()
	return folder.WriteReport(p)
}

// eachRun records what do makes of each chosen run, with the runner that it is given. Small runs go on
// side by side. It gives up on a series of failures, whose cause is then likely to be the machines.
func (r *Runner) eachRun(ctx context.Context, c *compare.Comparison, chosen func(*compare.Run) bool,
	do func(context.Context, *Runner, *compare.Run) (*result.Summary, error),
) (stopped error) {
	var jobs []*job
	for i := range c.Runs {
		if run := &c.Runs[i]; chosen(run) {
			jobs = append(jobs, &job{
				caption: c.Caption(i), label: c.RunLabel(i), small: run.Small,
				do: func(ctx context.Context, r *Runner) (*result.Summary, error) {
					summary, err := do(ctx, r, run)
					if err == nil {
						run.Record(summary)
					}
					return summary, err
				},
			})
		}
	}
	const maxFailuresInARow = 3
	failures := 0
	r.runJobs(ctx, jobs, func(j *job) bool {
		switch {
		case ctx.Err() != nil || j.err == nil && j.summary.Status == result.Interrupted:
			return false
		case j.err != nil:
			stopped = fmt.Errorf("in %s: %w", format.Quote(j.label), j.err)
		case j.summary.Status == result.Failed:
			failures++
		default:
			failures = 0
		}
		if failures == maxFailuresInARow {
			stopped = mark(ErrFailed, fmt.Errorf("%d runs in a row failed, so the comparison stops: %s", failures, j.summary.Error))
		}
		return stopped == nil
	})
	return stopped
}

// ReplayComparison computes every run in dir again. With out, each gets a run folder in it.
func (r *Runner) ReplayComparison(ctx context.Context, dir, out string) (*compare.Comparison, error) {
	original, err := compare.Read(dir)
	if err != nil {
		return nil, err
	}
	if original.Status != result.Completed {
		return nil, fmt.Errorf("the comparison in %s has runs with no digest to compare with; finish it with `psimesh resume`", original.Folder)
	}
	if _, err := result.CheckEdits(original.Folder); err != nil {
		return nil, err
	}
	if err := result.CheckEmpty(out); err != nil {
		return nil, err
	}
	c := *original
	c.Runs = slices.Clone(c.Runs)
	c.Folder = ""
	ran := func(run *compare.Run) bool { return run.Status != compare.Infeasible }
	for i := range c.Runs {
		if run := &c.Runs[i]; ran(run) {
			run.Reset()
		}
	}
	stopped := r.eachRun(ctx, &c, ran, func(ctx context.Context, r *Runner, run *compare.Run) (*result.Summary, error) {
		if out == "" {
			return r.Replay(ctx, original.Dir(run), "")
		}
		return r.Replay(ctx, original.Dir(run), filepath.Join(out, run.Folder))
	})
	c.Conclude()
	return &c, stopped
}
