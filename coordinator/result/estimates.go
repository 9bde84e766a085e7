package result

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto"
)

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

// ReadEstimates reads estimates.csv in the run folder dir, as [agent][trial][coordinate].
func ReadEstimates(dir string) (estimates [][][]float64, err error) {
	file, err := os.Open(filepath.Join(dir, EstimatesFile))
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	table := csv.NewReader(file)
	table.ReuseRecord = true
	_, err = table.Read() // the header
	for err == nil {
		var row []string
		if row, err = table.Read(); err != nil || len(row) < 2 {
			continue
		}
		if row[1] == "0" || estimates == nil {
			estimates = append(estimates, nil)
		}
		var w []float64
		w, err = parseEstimate(row[2:])
		last := len(estimates) - 1
		estimates[last] = append(estimates[last], w)
	}
	if !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return estimates, nil
}

// parseEstimate reads an empty cell as NaN, but leaves out those with which a smaller agent's row ends.
func parseEstimate(cells []string) (w []float64, err error) {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	w = make([]float64, len(cells))
	for i, cell := range cells {
		if w[i], err = strconv.ParseFloat(cmp.Or(cell, "NaN"), 64); err != nil {
			return nil, err
		}
	}
	return w, nil
}
