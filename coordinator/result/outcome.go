package result

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/psimesh/psimesh/coordinator/internal/journal"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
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
		if errs = append(errs, f.Write(LinksFile, t.WriteLinks)); t.HasBlocks() {
			errs = append(errs, f.Write(BlocksFile, t.WriteBlocks))
		}
	}
	return errors.Join(errs...)
}

// WriteSummary ends a folder's run. A run that cannot go on needs no checkpoints.
func (f *Folder) WriteSummary(s *Summary) error {
	data, err := json.MarshalIndent(s, "", "  ")
	if err == nil {
		err = f.write(SummaryFile, true, bytesOf(append(data, '\n')))
	}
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

// Banded returns the curve with only those standard errors that hold. The spread
// between trials cannot show what befell all of them alike. Timing is nil in lockstep.
func Banded(p *planner.Plan, c curve.Curve, timing *journal.Timing) curve.Curve {
	if timing != nil && timing.MissedFrames+timing.SkippedRounds > 0 || p.SharesChance() {
		return c.WithoutStdErrors(1)
	}
	return c.WithoutStdErrors(p.Schedule.SharedFrom())
}

var errorColumns = []string{"round", "msd", "msd_target", "msd_std_error", "msd_target_std_error", "mean_square", "theory_msd", "theory_msd_target"}

func scoreColumns(p *planner.Plan) []string {
	return slices.Concat(p.Program.Scoring.Names, []string{plan.Disagreement, plan.LinkBytes})
}

// writeCurves shows the estimates' mean square where there is no optimum to
// measure them from.
func writeCurves(w io.Writer, p *planner.Plan, c curve.Curve) error {
	scored := scoreColumns(p)
	header, timed := slices.Concat(errorColumns, scored), c.Seconds() > 0
	if timed {
		header = append(header, "seconds")
	}
	table := format.NewWriter(w, header...)
	predicted := p.PredictedCurve(c.Rounds())
	for _, point := range c {
		meanSquare := math.NaN()
		if p.Optimum == nil {
			meanSquare, point.MSD, point.StdError = point.MSD, math.NaN(), math.NaN()
		}
		theory, theoryTarget := predicted.At(float64(point.Round) - float64(point.Rounds-1)/2)
		table.Int(point.Round).Float(point.MSD, point.MSDTarget, point.StdError, point.StdErrorTarget, meanSquare, theory, theoryTarget)
		for _, name := range scored {
			value, ok := point.Scores[name]
			if !ok {
				value = math.NaN()
			}
			table.Float(value)
		}
		if timed {
			table.Float(point.Seconds)
		}
		table.EndRow()
	}
	return table.Flush()
}

func writeEstimates(w io.Writer, p *planner.Plan, finals []proto.Final) error {
	header := []string{"agent", "trial"}
	for _, agent := range p.Agents {
		for d := len(header) - 2; d < agent.Shard.Dim; d++ {
			header = append(header, "w"+strconv.Itoa(d))
		}
	}
	table, row := format.NewWriter(w, header...), make([]float64, len(header)-2)
	for k, final := range finals {
		for trial := range p.Program.Trials {
			for d := len(trialOf(final, trial, p.Program.Trials, row)); d < len(row); d++ {
				row[d] = math.NaN() // an empty cell: this agent is smaller
			}
			table.Text(p.Names[k]).Int(trial).Float(row...).EndRow()
		}
	}
	return table.Flush()
}

// trialOf copies one trial's estimate to the start of buffer, and returns that part.
func trialOf(final proto.Final, trial, trials int, buffer []float64) []float64 {
	buffer = buffer[:0]
	for i := trial; i < len(final.Estimate); i += trials {
		buffer = append(buffer, final.Estimate[i])
	}
	return buffer
}
