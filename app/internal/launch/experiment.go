package launch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/request"
	"github.com/psimesh/psimesh/proto"
)

// The defaults of Options.
const (
	DefaultHostTimeout      = time.Minute
	DefaultCheckpointPeriod = 2 * time.Second
)

// Experiment is a plan, and the folder that holds it and will hold its results.
type Experiment struct {
	Plan   *planner.Plan
	Folder *result.Folder
	From   result.Checkpoint // zero: from the beginning
	// SkipFigures leaves out the plots and the report. The dashboard still shows the run.
	SkipFigures bool
	// Replays is the folder of the run that this one repeats, if any.
	Replays string
	// Command, if set, is kept in a new folder, for result.FindCommand.
	Command string
}

// Live is an experiment while it runs.
type Live struct {
	*coordinator.Run
	Plan   *planner.Plan
	Folder *result.Folder
	Log    *zap.Logger
	// Handlers serve people's requests, from the command line and from the dashboard.
	Handlers request.Handlers

	stop func()
}

// Run carries an experiment out and fills its folder. Cancelling ctx interrupts
// it. If watch is set, it is called as the run begins, and what it returns as
// the run ends. Whatever goes wrong is in the summary.
func (m *Mesh) Run(ctx context.Context, x Experiment, watch func(*Live) (stop func())) (*result.Summary, result.Outcome) {
	stopLogs, err := m.Logs.Keep(x.Folder.Path(result.LogsFile))
	outcome := failedToStart(err)
	if err == nil {
		defer stopLogs() //nolint:errcheck // every line was written when it came
		outcome = m.execute(ctx, x, watch)
	}
	x.Plan = x.Plan.WithLiveFaults()
	s := x.Plan.Scenario
	endless := s.Rounds == scenario.Forever && outcome.Status == result.Interrupted && outcome.Finals != nil && outcome.Curve.Rounds() > 0 && !m.suspended()
	if endless {
		// Being stopped is how such a run completes.
		outcome.Status = result.Completed
		s.Rounds = scenario.Rounds(outcome.Curve.Rounds())
		err = x.Folder.WriteScenario(s)
	}

	summary := result.Summarise(x.Plan, outcome)
	summary.Folder = x.Folder.Dir
	summary.Endless = endless
	fail := func(err error) {
		if err != nil && summary.Status != result.Failed {
			summary.Status, summary.Error = result.Failed, err.Error()
		}
	}
	fail(errors.Join(err, x.Folder.WriteTables(x.Plan, outcome, summary), writeViews(x, outcome, summary)))
	if t := summary.Tomography; t != nil {
		m.log.Info("the tomography is "+t.Verdict+": "+t.Reason, zap.String("event", "verdict"), zap.Int("links", t.Links))
	}
	m.log.Info("the run is "+summary.Status, zap.Int("round", summary.Rounds), zap.String("digest", summary.Digest), zap.String("error", summary.Error))
	fail(x.Folder.WriteSummary(summary))
	return summary, outcome
}

func (m *Mesh) execute(ctx context.Context, x Experiment, watch func(*Live) (stop func())) (outcome result.Outcome) {
	taps := &tapRecorder{Experiment: x}
	defer taps.finish(&outcome)
	live := &Live{Plan: x.Plan, Folder: x.Folder, Log: m.log, Handlers: request.Handlers{}}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	live.stop = func() {
		m.log.Info("stopping, on request", zap.String("event", "stop"))
		m.stopped.Store(true)
		cancel()
	}
	live.Run = coordinator.NewRun(m.registry, coordinator.Job{
		Plan: x.Plan, Folder: x.Folder, From: x.From, Replays: x.Replays, Kinds: m.Kinds, Record: taps.put, Networked: m.Broker.URLs != "",
		Patience: cmp.Or(m.HostTimeout, DefaultHostTimeout), CheckpointPeriod: cmp.Or(m.CheckpointPeriod, DefaultCheckpointPeriod),
	})
	for _, handlers := range []request.Handlers{live.faultHandlers(), live.statusHandlers(), live.observeHandlers()} {
		maps.Copy(live.Handlers, handlers)
	}
	stopServing, err := request.Serve(m.bus, m.subjects, live.Handlers)
	if err != nil {
		return failedToStart(err)
	}
	defer stopServing()
	withdraw, err := m.advertise(x.Folder)
	if err != nil {
		return failedToStart(err)
	}
	defer withdraw()
	if m.Broker.URLs != "" {
		stop := live.leaveStatusWhileCutOff()
		defer stop()
	}
	if watch != nil {
		stop := watch(live)
		defer stop()
	}
	return live.Execute(ctx)
}

// failedToStart is the outcome of a run that did not get under way.
func failedToStart(err error) result.Outcome {
	return result.Outcome{Status: result.Failed, Cause: err}
}

// writeViews keeps what `view` shows, and draws the figures and the report.
func writeViews(x Experiment, o result.Outcome, s *result.Summary) error {
	run := report.NewRun(x.Plan).At(x.Plan, o.Curve, o.AgentErrors, o.Timing)
	run.Setting, run.Tomography = report.Setting(x.Plan), s.Tomography
	if err := x.Folder.Write(result.ViewFile, run.Encode); err != nil || x.SkipFigures {
		return err
	}
	scenario, err := os.ReadFile(x.Folder.Path(result.ScenarioFile))
	if err != nil {
		return err
	}
	return run.Document(s, scenario).Write(x.Folder.Dir)
}

// WritePlacement leaves each agent's host in the experiment's folder.
func (m *Mesh) WritePlacement(x Experiment) error {
	names := x.Plan.Names
	placement := proto.Placement{Agents: len(names), Hosts: m.Hosts}
	return x.Folder.Write(result.HostsFile, func(w io.Writer) error {
		table := format.NewWriter(w, "agent", "host")
		for agent, name := range names {
			table.Text(name).Int(int(placement.Host(agent))).EndRow()
		}
		return table.Flush()
	})
}
