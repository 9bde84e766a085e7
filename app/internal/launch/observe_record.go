package launch

import (
	"fmt"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/series"
)

// tapRecorder keeps, in the run folder, the taps that the scenario's observer passes on.
type tapRecorder struct {
	Experiment
	file *series.Recording
}

func (r *tapRecorder) open() (err error) {
	if r.file == nil {
		r.file, err = series.Record(r.Folder.Path("taps."+r.Plan.Scenario.Observer.Record), *r.Plan.Observer)
	}
	return err
}

// put takes rows from series.AppendRound, which begin with their round.
func (r *tapRecorder) put(rows []float64) error {
	if err := r.open(); err != nil {
		return err
	}
	return r.file.Put(int(rows[0])-r.Plan.Observer.FromRound, rows)
}

// finish makes the file, unless the run may yet be resumed. If that fails, so does the run.
func (r *tapRecorder) finish(o *result.Outcome) {
	if r.Plan.Observer == nil || !r.Plan.Observer.Record {
		return
	}
	final, err := o.Status == result.Completed || o.Status == result.Diverged, r.open()
	switch {
	case err != nil:
	case final:
		err = r.file.Finish(max(0, o.Curve.Rounds()-r.Plan.Observer.FromRound+1))
	default:
		err = r.file.Close()
	}
	if err != nil && final {
		o.Status, o.Cause = result.Failed, fmt.Errorf("recording the taps: %w", err)
	}
}
