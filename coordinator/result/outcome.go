package result

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"time"

	"github.com/psimesh/psimesh/coordinator/internal/journal"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto"
)

// How a run can end.
const (
	Completed   = "completed"
	Diverged    = "diverged"
	Interrupted = "interrupted"
	Failed      = "failed"
)

// Outcome is what the coordinator has when a run ends.
type Outcome struct {
	Status string
	Cause  error // of a failure
	Curve  curve.Curve
	// Finals is nil unless every agent stopped at the curve's last round.
	Finals      []proto.Final
	AgentErrors []float64       // each agent's MSD at the curve's last point
	Estimate    []byte          // the observer's estimate.Result, encoded
	Timing      *journal.Timing // nil in lockstep
	Notes       []string

	Recoveries         int
	Resent, Overflowed int64
	RoundsTimed        int // those that this process saw, in Elapsed
	Elapsed            time.Duration
}

// Digest is the SHA-256 of each agent's rolling hash and final estimate, in agent order.
func Digest(finals []proto.Final) string {
	h := sha256.New()
	for _, final := range finals {
		h.Write(binary.LittleEndian.AppendUint64(nil, final.Hash))
		h.Write(kernel.Bytes(final.Estimate))
	}
	return hex.EncodeToString(h.Sum(nil))
}

// WriteTables stores a run's curves, estimates and links.
func (f *Folder) WriteTables(p *planner.Plan, o Outcome, s *Summary) error {
	f.mu.Lock()
	errs := []error{f.events.open(f.Path(EventsFile))}
	f.mu.Unlock()
	errs = append(errs, f.Write(CurvesFile, func(w io.Writer) error { return writeCurves(w, p, Banded(p, o.Curve, o.Timing)) }))
	if o.Finals != nil {
		errs = append(errs, f.Write(EstimatesFile, func(w io.Writer) error { return writeEstimates(w, p, o.Finals) }))
		errs = append(errs, f.Write(AgentErrorsFile, func(w io.Writer) error { return writeAgentErrors(w, p, o.Finals) }))
	}
	if t := s.Tomography; t != nil {
		errs = append(errs, f.Write(LinksFile, t.WriteLinks))
		if t.HasBlocks() {
			errs = append(errs, f.Write(BlocksFile, t.WriteBlocks))
		}
	}
	return errors.Join(errs...)
}

// WriteSummary ends a folder's run. A run that cannot go on needs no checkpoints.
func (f *Folder) WriteSummary(s *Summary) error {
	err := f.writeJSON(SummaryFile, s)
	if err == nil && s.Final() && !s.Endless {
		err = os.RemoveAll(f.Path(checkpointDir))
	}
	return err
}

// ClearResults removes what an interrupted run left, before it goes on.
func (f *Folder) ClearResults() (err error) {
	for _, name := range []string{SummaryFile, EstimatesFile, AgentErrorsFile, LinksFile, BlocksFile, ReportFile, PlotsDir, ViewFile, Format1ViewFile} {
		err = errors.Join(err, os.RemoveAll(f.Path(name)))
	}
	return err
}
