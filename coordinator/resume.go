package coordinator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/psimesh/psimesh/coordinator/internal/journal"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/proto"
)

// copyFromOriginal gives a replay one of the files of the run that it repeats, if that has it.
func (r *Run) copyFromOriginal(name string) error {
	if r.job.Replays == "" {
		return nil
	}
	source := filepath.Join(r.job.Replays, name)
	if _, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return r.job.Folder.Copy(name, source)
}

// loadRepairs has the schedule use the repairs that were made before, and store new ones.
func (r *Run) loadRepairs(file *result.RecordFile) error {
	if err := r.copyFromOriginal(result.RepairsFile); err != nil {
		return err
	}
	made, err := file.ReadRepairs()
	if err != nil {
		return err
	}
	return r.job.Plan.Schedule.KeepRepairs(made, func(repair proto.Repair) error { return file.Append(proto.EncodeRepair(repair)) })
}

func (r *Run) readJournal(ctx context.Context, file *result.RecordFile, final bool) (past *journal.State, err error) {
	r.storeActivity("computing the journal again")
	options := journal.Options{Plan: &r.job.Plan.Run, Clock: r.job.Plan.Clock(), Kinds: r.job.Kinds, Final: final}
	err = file.Read(func(in io.Reader) (err error) {
		past, err = journal.Replay(ctx, in, options)
		return err
	})
	return past, err
}

// resumeJournal makes a run on the wall clock ready to go on from its journal's end, which for a new run is round 0.
func (r *Run) resumeJournal(ctx context.Context, file *result.RecordFile) (past *journal.State, notes []string, err error) {
	past, err = r.readJournal(ctx, file, false)
	if err != nil {
		return nil, nil, err
	}
	if past.Damaged {
		aside, err := file.SetAside(past.Bytes)
		if err != nil {
			return nil, nil, err
		}
		notes = []string{fmt.Sprintf("The journal was torn or damaged after round %d, so the run went on from there. What followed is kept in %s.", past.Round, aside)}
		r.registry.Log.Warn(notes[0])
	}
	r.storeActivity("repairing the weights ahead of the faults, since agents on the wall clock cannot wait for that")
	return past, notes, r.job.Plan.Schedule.Precompute(ctx, nil)
}

// replayJournal is the whole of a replay on the wall clock, which needs no hosts.
func (r *Run) replayJournal(ctx context.Context, file *result.RecordFile) (result.Outcome, error) {
	if err := r.copyFromOriginal(result.JournalFile); err != nil {
		return result.Outcome{}, err
	}
	began := time.Now()
	past, err := r.readJournal(ctx, file, true)
	if err != nil {
		return result.Outcome{}, err
	}
	if past.Damaged {
		return result.Outcome{}, fmt.Errorf("the journal in %s is damaged after round %d", r.job.Replays, past.Round)
	}
	ledger := past.Stats
	ledger.Finish(past.Round)
	o := result.Outcome{
		Status: result.Completed, Curve: ledger.Curve.Curve(), AgentErrors: ledger.Curve.AgentErrors(), Finals: past.Finals,
		Estimate: past.Estimate, Timing: new(ledger.Timing()), RoundsTimed: past.Round, Elapsed: time.Since(began),
	}
	if o.Curve.BlownUp(0, r.job.Plan.Scale) > 0 {
		o.Status = result.Diverged
	}
	return o, r.job.Plan.Schedule.Each(ctx, past.Round, func(batch schedule.Batch) error {
		for _, event := range batch.Events {
			if _, err := r.job.Folder.AddEvent(event); err != nil {
				return err
			}
		}
		return nil
	})
}
