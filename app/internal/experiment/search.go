package experiment

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/app/internal/search"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/confine"
	"github.com/psimesh/psimesh/internal/format"
)

// Question asks at which value of a key runs start to fail.
type Question struct {
	Key       string
	Scale     search.Scale
	Precision float64
	// SeedsGiven keeps even a single seed, where otherwise several are taken.
	SeedsGiven bool
}

// searcher is a search under way.
type searcher struct {
	*Runner
	Question
	scenario Scenario
	// Each case, swept value and seed is a series of its own.
	series []seedSeries
	dir    string
	keep   bool
	runs   int
}

type seedSeries struct {
	setting string
	seed    uint64
	small   bool
}

// Search answers a question for each case of a scenario. With out, that folder keeps every run.
func (r *Runner) Search(ctx context.Context, s Scenario, q Question, out string) (*search.Result, error) {
	x := &searcher{Runner: r, Question: q, scenario: s, dir: out, keep: out != ""}
	if err := x.prepare(ctx); err != nil {
		return nil, err
	}
	if err := result.CheckEmpty(out); err != nil {
		return nil, err
	}
	if !x.keep {
		var err error
		if x.dir, err = os.MkdirTemp("", "psimesh-search-"); err != nil {
			return nil, mark(ErrFailed, err)
		}
		defer os.RemoveAll(x.dir) //nolint:errcheck // scratch
	}
	all, err := search.Run(x.Scale, q.Precision, len(x.series), func(stage []*search.Probe) error { return x.try(ctx, stage) })
	if err != nil {
		return nil, err
	}
	found := &search.Result{Scenario: s.Name, Key: q.Key, Between: [2]float64{x.Scale.Low, x.Scale.High}, Unit: x.Scale.Unit, Runs: x.runs, Folder: out, Scale: x.Scale}
	var seeds []search.Seed
	for i, of := range x.series {
		seeds = append(seeds, search.Seed{Seed: of.seed, Probes: all[i]})
		if i+1 == len(all) || x.series[i+1].setting != of.setting {
			found.Answers = append(found.Answers, search.Conclude(x.Scale, of.setting, seeds))
			seeds = nil
		}
	}
	if !x.keep {
		return found, nil
	}
	if err := confine.Write(out, "search.json", report.JSON(found)); err != nil {
		return nil, mark(ErrFailed, err)
	}
	return found, nil
}

// prepare checks the runs at both ends, and lists the series.
func (x *searcher) prepare(ctx context.Context) error {
	if strings.EqualFold(x.Key, "seed") {
		return errors.New("--key: the seed has no order to search in")
	}
	x.scenario.Document = x.scenario.Clone()
	grid, err := x.at(x.Scale.Low).Grid()
	if err == nil && !grid.Repeats() && !x.SeedsGiven {
		err = x.scenario.Set("search", "repeats="+strconv.Itoa(search.DefaultSeeds))
	}
	if err != nil {
		return err
	}
	for _, end := range []float64{x.Scale.Low, x.Scale.High} {
		if err := x.listSeries(ctx, end); err != nil {
			return err
		}
	}
	// A key that takes both ends, but no fraction between them, takes whole numbers.
	if low := x.Scale.Low; x.Scale.Unit == "" && x.Scale.High-low >= 1 {
		d, err := x.variant(low+0.5, 0)
		if err == nil {
			_, err = x.planner().Decode(d)
		}
		x.Scale.Whole = err != nil
	}
	return nil
}

// listSeries plans the first seed of each setting at one value.
func (x *searcher) listSeries(ctx context.Context, value float64) error {
	s := x.at(value)
	grid, err := s.Grid()
	if err != nil {
		return err
	}
	draft, before := compare.NewDraft(s.Name, grid), x.series
	x.series = nil
	return x.planner().eachVariant(draft, grid, func(run compare.Run, s *scenario.Scenario) error {
		i := len(x.series)
		of := seedSeries{setting: draft.Label(run.Setting), seed: s.Seed, small: before == nil || before[i].small}
		if i > 0 && x.series[i-1].setting == of.setting {
			of.small = x.series[i-1].small
		} else if p, err := x.planner().resolve(ctx, s, planner.Options{}); err == nil {
			of.small = of.small && isSmall(p)
			p.Close()
		} else if !infeasible(err) {
			return err
		}
		x.series = append(x.series, of)
		return nil
	})
}

func infeasible(err error) bool {
	_, is := errors.AsType[*weights.Infeasible](err)
	return is
}

// at returns the scenario with the key at a value.
func (x *searcher) at(value float64) Scenario {
	s := x.scenario
	s.Document = s.Clone()
	_ = s.Set("--key", x.Key+"="+x.Scale.Text(value)) // the value is a number, and Grid judges the key
	return s
}

func (x *searcher) variant(value float64, series int) (*scenario.Document, error) {
	grid, err := x.at(value).Grid()
	if err != nil {
		return nil, err
	}
	v, err := grid.Variant(series)
	return v.Document, err
}

// try carries out one stage's runs.
func (x *searcher) try(ctx context.Context, stage []*search.Probe) (stopped error) {
	x.remark(fmt.Sprintf("searching: %s done, %d more", format.Count(x.runs, "run"), len(stage)))
	var jobs []*job
	for _, probe := range stage {
		x.runs++
		of := x.series[probe.Series]
		label := strings.TrimSpace(fmt.Sprintf("%s %s=%s seed=%d", of.setting, x.Key, x.Scale.Text(probe.Value), of.seed))
		dir := filepath.Join(x.dir, fmt.Sprintf("run-%03d", x.runs))
		if x.keep {
			probe.Folder = filepath.Base(dir)
		}
		jobs = append(jobs, &job{caption: label, label: label, small: of.small, do: func(ctx context.Context, r *Runner) (*result.Summary, error) {
			return x.probe(ctx, r, probe, dir)
		}})
	}
	x.runJobs(ctx, jobs, func(j *job) bool {
		switch {
		case ctx.Err() != nil:
			stopped = ErrInterrupted
		case j.err != nil:
			stopped = fmt.Errorf("in %s: %w", format.Quote(j.label), j.err)
		}
		return stopped == nil
	})
	return stopped
}

// probe carries out one run. One that diverges, or has no weights, fails like one that misses an expectation.
func (x *searcher) probe(ctx context.Context, r *Runner, probe *search.Probe, dir string) (*result.Summary, error) {
	d, err := x.variant(probe.Value, probe.Series)
	if err != nil {
		return nil, err
	}
	s, err := r.run(ctx, launch.Experiment{SkipFigures: true}, Scenario{Document: d, File: x.scenario.File}, dir)
	if !x.keep {
		_ = os.RemoveAll(dir) // scratch, which need not wait for the end
	}
	if infeasible(err) {
		probe.Failure = "no weights exist"
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	s.Folder = "" // there is nothing to resume
	probe.Unsettled = s.Settled != nil && !*s.Settled
	switch err := Judge(s); {
	case errors.Is(err, ErrDiverged):
		probe.Failure = err.Error()
	case errors.Is(err, ErrUnmet):
		var unmet []string
		for _, v := range s.Expect {
			if !v.Met {
				unmet = append(unmet, v.String())
			}
		}
		probe.Failure = strings.Join(unmet, "; and ")
	case err != nil:
		return nil, err
	}
	return s, nil
}
