package result

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/internal/curve"
)

// ReadCurve reads curves.csv in the run folder dir. Columns go by name, and one
// that an earlier release did not write is NaN, as an empty cell is.
func ReadCurve(dir string) (curve.Curve, error) {
	file, err := os.Open(filepath.Join(dir, CurvesFile))
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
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
			return nil, fmt.Errorf("%s, line %d: %w", file.Name(), line+1, err)
		}
		point.Round = int(round)
		point.Rounds = point.Round - c.Rounds()
		c = append(c, point)
	}
	return c, nil
}
