package result

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/coordinator/internal/journal"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/plan"
)

// Banded returns the curve with only those standard errors that hold. The spread
// between trials cannot show what befell all of them alike. Timing is nil in lockstep.
func Banded(p *planner.Plan, c curve.Curve, timing *journal.Timing) curve.Curve {
	if timing != nil && timing.MissedFrames+timing.SkippedRounds > 0 || p.TrialsShareTiming() {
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
			meanSquare = point.MSD
			point.MSD = math.NaN()
			point.StdError = math.NaN()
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

// ReadCurve reads curves.csv in the run folder dir. Columns go by name, and one
// that an earlier release did not write is NaN, as an empty cell is.
func ReadCurve(dir string) (curve.Curve, error) {
	path := filepath.Join(dir, CurvesFile)
	rows, err := readCSV(path)
	if err != nil {
		return nil, err
	}
	var c curve.Curve
	for line := 1; line < len(rows); line++ {
		cell := func(name string) float64 {
			column := slices.Index(rows[0], name)
			if column < 0 || rows[line][column] == "" {
				return math.NaN()
			}
			value, failure := strconv.ParseFloat(rows[line][column], 64)
			err = cmp.Or(err, failure)
			return value
		}
		point := curve.Point{
			MSD: cell("msd"), StdError: cell("msd_std_error"),
			MSDTarget: cell("msd_target"), StdErrorTarget: cell("msd_target_std_error"),
		}
		if seconds := cell("seconds"); seconds > 0 {
			point.Seconds = seconds
		}
		if math.IsNaN(point.MSD) {
			point.MSD = cell("mean_square")
		}
		for column, name := range rows[0] {
			if rows[line][column] == "" || slices.Contains(errorColumns, name) || name == "seconds" {
				continue
			}
			if point.Scores == nil {
				point.Scores = map[string]float64{}
			}
			point.Scores[name] = cell(name)
		}
		round := cell("round")
		if err == nil && !(round > float64(c.Rounds()) && round <= math.MaxInt32) {
			err = fmt.Errorf("round %v cannot follow round %d", round, c.Rounds())
		}
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", path, line+1, err)
		}
		point.Round = int(round)
		point.Rounds = point.Round - c.Rounds()
		c = append(c, point)
	}
	return c, nil
}
