package experiment

import (
	"context"
	"fmt"

	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/series"
)

// Resume finishes the run in dir. An endless one that was stopped goes on.
// For any other that has ended it returns the stored summary.
func (r *Runner) Resume(ctx context.Context, dir string) (*result.Summary, error) {
	return r.resume(ctx, launch.Experiment{}, dir)
}

// resume is Resume with the options of x.
func (r *Runner) resume(ctx context.Context, x launch.Experiment, dir string) (*result.Summary, error) {
	folder, err := result.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close() //nolint:errcheck // the results are written by then
	minRounds := 0
	switch earlier, err := result.ReadSummary(folder.Dir); {
	case err != nil:
	case earlier.Endless:
		minRounds = endless
	case earlier.Final():
		r.remark("This run has ended; there is nothing to resume.")
		return earlier, nil
	}
	p, err := r.planner().planStored(ctx, folder.Dir, minRounds)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	x.Plan = p
	x.Folder = folder
	if x.From, err = r.startingPoint(x); err != nil {
		return nil, err
	}
	if err := r.start(ctx, p); err != nil {
		return nil, err
	}
	if minRounds == endless {
		if err := folder.WriteScenario(p.Scenario); err != nil {
			return nil, err
		}
	}
	if err := folder.ClearResults(); err != nil {
		return nil, err
	}
	folder.MakeLatest() // status, stop and the like mean the run that is going on
	return r.execute(ctx, x), nil
}

// startingPoint returns the checkpoint to go on from, which is zero for the beginning.
func (r *Runner) startingPoint(x launch.Experiment) (result.Checkpoint, error) {
	from, err := x.Folder.LatestCheckpoint(r.remark)
	if from.Round == 0 || err != nil {
		return from, err
	}
	if rounds := x.Plan.Scenario.Rounds; rounds != scenario.Forever && from.Round > int(rounds) {
		return from, fmt.Errorf("the run is at round %d, past the %d of its scenario", from.Round, rounds)
	}
	path := recordingPath(x)
	if path == "" {
		return from, nil
	}
	recording, err := series.Record(path, *x.Plan.Observer)
	if err != nil {
		return from, err
	}
	if recording.Rounds() <= from.Round-x.Plan.Observer.FromRound {
		r.remark("The recorded taps do not reach the checkpoint, so the run is computed again from its first round.")
		from = result.Checkpoint{}
	}
	return from, recording.Close()
}

// recordingPath is empty for a run that records no taps.
func recordingPath(x launch.Experiment) string {
	o := x.Plan.Scenario.Observer
	if o == nil || o.Record == "" {
		return ""
	}
	return x.Folder.Path("taps." + o.Record)
}

// removeSpool waits for the summary, since a run that is killed before that is resumed.
func removeSpool(x launch.Experiment) {
	if path := recordingPath(x); path != "" {
		series.RemoveSpool(path)
	}
}
