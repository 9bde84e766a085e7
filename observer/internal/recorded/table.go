package recorded

// table holds some series of all the runs, end to end.
type table struct {
	series [][]float64 // with 0 for what is missing
	// depth counts, for each row, the unbroken rows before it in its run. It is −1 where a value is missing.
	depth []int
	// scales multiply the rows, so that loud times count no more than quiet ones. It may be nil.
	scales []float64
	// residuals are those of the latest fit.
	residuals [][]float64
	fitScales []float64 // working memory of fit
}

func newTable(runs []Run, members []int, scratch *Scratch) *table {
	rows := 0
	for _, run := range runs {
		rows += run.rows()
	}
	t := &table{depth: make([]int, rows), fitScales: scratch.vector(rows)}
	for _, member := range members {
		t.residuals = append(t.residuals, scratch.vector(rows))
		// One whole run needs no copy.
		if len(runs) == 1 && missingRows(runs[0][member]) == nil {
			t.series = append(t.series, runs[0][member])
		} else {
			t.series = append(t.series, t.join(runs, member, scratch.vector(rows)))
		}
	}
	start := 0
	for _, run := range runs {
		depth := t.depth[start:][:run.rows()]
		start += run.rows()
		for row := 1; row < len(depth); row++ {
			if depth[row] == 0 {
				depth[row] = depth[row-1] + 1
			}
		}
	}
	return t
}

// join sets out to one series of all the runs, marks the rows that it misses, and returns it.
func (t *table) join(runs []Run, member int, out []float64) []float64 {
	start := 0
	for _, run := range runs {
		copy(out[start:], run[member])
		for _, row := range missingRows(run[member]) {
			out[start+row] = 0
			t.depth[start+row] = -1
		}
		start += run.rows()
	}
	return out
}

// rowsWith counts the rows that have so many before them.
func (t *table) rowsWith(past int) (rows int) {
	for _, depth := range t.depth {
		if depth >= past {
			rows++
		}
	}
	return rows
}
