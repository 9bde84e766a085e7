package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/series"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// observeFlags say whom to tap, and for how long.
type observeFlags struct {
	attachFlags
	tomographyFlags
	agents            []string
	taps, record      string
	fromRound, rounds int
}

func (a *app) observeCommand() *cobra.Command {
	var f observeFlags
	cmd := &cobra.Command{
		Use:   "observe",
		Short: "Tap agents of a running job, and recover their links",
		Long: "Tap any agents of a running job, and recover their links, until the job ends or you press Ctrl-C.\n" +
			"The job never waits for this command, which skips the rounds that it cannot keep up with.",
		Example: `  psimesh observe
  psimesh observe --agents 3,17,21,40 --rounds 5000
  psimesh observe --run runs/latest --agents 30 --taps psi --record npy`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.observe(cmd.Context(), &f) },
	}
	f.attachFlags.register(cmd)
	f.tomographyFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&f.agents, "agents", nil, "the `AGENTS` to tap: some names, a count, or all (default 20)")
	flags.StringVar(&f.taps, "taps", plan.TapsState, "copy `psi`, which is what an eavesdropper gets, or state, which adds w")
	flags.IntVar(&f.fromRound, "from-round", 0, "start no sooner than round `N` (default: once the transient has surely died)")
	flags.IntVar(&f.rounds, "rounds", 0, "stop after `N` rounds have been seen")
	flags.StringVar(&f.record, "record", "", "keep the taps with the results, as `csv` or npy")
	return cmd
}

func (f *observeFlags) request() (r launch.ObserveRequest, err error) {
	r = launch.ObserveRequest{Taps: f.taps, Estimator: f.estimator, FromRound: f.fromRound, Level: f.level, Window: f.window}
	kinds, records := []string{plan.TapsPsi, plan.TapsState}, []string{"csv", "npy"}
	switch {
	case !slices.Contains(kinds, f.taps):
		return r, section.Unknown("--taps", f.taps, kinds)
	case f.record != "" && !slices.Contains(records, f.record):
		return r, section.Unknown("--record", f.record, records)
	case f.rounds < 0 || f.fromRound < 0:
		return r, errors.New("--rounds and --from-round cannot be negative")
	case len(f.agents) != 1:
		for _, name := range f.agents {
			r.Names = append(r.Names, section.Name(name))
		}
	case f.agents[0] == "all":
		r.Count = scenario.AllAgents
	default:
		if r.Count, err = strconv.Atoi(f.agents[0]); err != nil || r.Count < 2 {
			return r, fmt.Errorf("--agents wants two or more names, a count of at least 2, or all, and not %s", format.Quote(f.agents[0]))
		}
	}
	return r, f.check()
}

func (a *app) observe(ctx context.Context, f *observeFlags) error {
	request, err := f.request()
	if err != nil {
		return err
	}
	access, err := f.access()
	if err != nil {
		return err
	}
	// Only a run whose folder is at hand can be scored, or be seen to have ended.
	dir, current := "", compare.Current(f.dir)
	if local, absent := launch.ReadAccess(current); absent == nil && local.Name == access.Name && local.Broker.URLs == access.Broker.URLs {
		dir, _ = result.Resolve(current)
	}
	remote, err := f.attach()
	if err != nil {
		return err
	}
	defer remote.Bus.Close()
	observation, err := launch.Observe(ctx, remote, request)
	if err != nil {
		return err
	}
	folder, err := f.createFolder("observe")
	if err != nil {
		return err
	}
	defer folder.Close() //nolint:errcheck // the results are written by then

	found, err := a.follow(ctx, f, observation, folder, func() bool { return dir != "" && !result.Running(dir) })
	var notes []string
	if errors.Is(err, launch.ErrSilent) {
		notes = append(notes, "the run stopped answering, and may not have ended")
	} else if err != nil {
		return &exitError{exitFailed, err}
	}
	return a.writeTomography(folder, "Links among the taps", score.Tomography(found, observation.Taps, plannedWeights(dir, observation.Taps)), notes)
}

// follow feeds a tomograph, and perhaps a recording, until the observation ends.
func (a *app) follow(ctx context.Context, f *observeFlags, o *launch.Observation, folder *result.Folder, ended func() bool) (*estimate.Result, error) {
	const progressPeriod = 2 * time.Second
	tomograph, err := estimate.NewTomograph(o.Taps)
	if err != nil {
		return nil, err
	}
	var recording *series.Recording
	if f.record != "" {
		if recording, err = series.Record(folder.Path("taps."+f.record), o.Taps); err != nil {
			return nil, err
		}
	}
	fmt.Fprintf(a.stderr, "tapping %s from round %d on; Ctrl-C ends it\n", format.Count(len(o.Taps.Agents), "agent"), o.Taps.FromRound)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var rows []float64
	var recordErr error
	seen, due := 0, time.Now()
	err = o.Follow(ctx, ended, func(round int, psi, w [][]float64) {
		if ctx.Err() != nil {
			return
		}
		tomograph.Add(round, psi, w)
		if recording != nil {
			rows = series.AppendRound(rows[:0], o.Taps, round, psi, w)
			recordErr = recording.Put(seen, rows)
		}
		seen++
		if seen == f.rounds || recordErr != nil {
			stop()
		}
		if began := time.Now(); began.After(due) {
			interim := tomograph.Interim()
			interim.Reconsider(o.Taps, o.Known)
			r := score.Tomography(interim, o.Taps, nil)
			fmt.Fprintf(a.stderr, "round %d: %s samples, %s, %s\n", round, report.Number(r.Samples), format.Count(r.Links, "link"), r.Verdict)
			due = began.Add(max(progressPeriod, 20*time.Since(began)))
		}
	})
	if recording != nil && recordErr == nil {
		recordErr = recording.Finish(seen)
	}
	if recordErr != nil {
		return nil, recordErr
	}
	series.RemoveSpool(folder.Path("taps." + f.record))
	found := tomograph.Result()
	found.Reconsider(o.Taps, o.Known)
	return found, err
}

// plannedWeights reads the truth from a run's folder, or returns nil if it cannot be read.
func plannedWeights(dir string, taps plan.Observer) *weights.Matrix {
	if dir == "" {
		return nil
	}
	run, err := result.ReadPlan(dir)
	if err != nil {
		return nil
	}
	m := &weights.Matrix{Graph: &graph.Graph{Names: run.Names, Directed: taps.Directed}}
	for _, agent := range run.Agents {
		m.Graph.Neighbours = append(m.Graph.Neighbours, agent.Neighbours)
		m.Dims = append(m.Dims, agent.Shard.Dim)
		m.Rows = append(m.Rows, agent.Row)
	}
	return m
}
