package result

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
)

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
