package launch

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/coordinator"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/request"
)

// The defaults of Options.
const (
	DefaultPatience         = time.Minute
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
	outcome := result.Outcome{Status: result.Failed, Cause: err}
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
		Patience: cmp.Or(m.Patience, DefaultPatience), CheckpointPeriod: cmp.Or(m.CheckpointPeriod, DefaultCheckpointPeriod),
	})
	for _, handlers := range []request.Handlers{live.faultHandlers(), live.statusHandlers(), live.observeHandlers()} {
		maps.Copy(live.Handlers, handlers)
	}
	stopServing, err := request.Serve(m.bus, m.subjects, live.Handlers)
	if err != nil {
		return stoppedBy(err)
	}
	defer stopServing()
	withdraw, err := m.advertise(x.Folder)
	if err != nil {
		return stoppedBy(err)
	}
	defer withdraw()
	if m.Broker.URLs != "" {
		defer live.leaveStatusWhileCutOff()()
	}
	if watch != nil {
		defer watch(live)()
	}
	return live.Execute(ctx)
}

// stoppedBy is the outcome of a run that did not get under way.
func stoppedBy(err error) result.Outcome { return result.Outcome{Status: result.Failed, Cause: err} }
