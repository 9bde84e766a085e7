// Package infer runs tomography on series that were recorded in files.
package infer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// Options are the choices that the files cannot make.
type Options struct {
	Estimator string
	Level     float64
	Directed  bool
	Window    int
	// Lags is the longest delay to look for. 0 leaves it to the data.
	Lags int
	// Skip leaves out so many samples at the start of each run.
	Skip int

	// These name columns. By default they are told from the header and the first rows.
	// Time may list several, with commas, or be None.
	Time, Run, Series string
	Columns           []string
	// Dates is one of series.DateOrders, or empty.
	Dates string
	// Missing are codes for a missing value. None among them keeps any other from being taken for one.
	Missing []string
	Layout  format.Layout

	// Truth is the graph to score against, or nil.
	Truth *graph.Graph
}

// Run estimates the links among the series of one or more files, which are runs
// of one system. The notes tell of anything that was assumed or left out.
func Run(ctx context.Context, files section.Files, names []string, options Options) (report *score.Report, notes []string, err error) {
	f, err := readFiles(ctx, files, names, options)
	if err != nil {
		return nil, nil, err
	}
	if f.queue == nil {
		return nil, nil, errors.New("there is no file of series to read")
	}
	result := f.queue.finish()
	f.addSummaryNotes()
	if options.Truth == nil {
		return score.Tomography(result, f.taps, nil), f.notes, nil
	}
	return score.AgainstGraph(result, f.truth, f.taps.Agents), f.notes, nil
}

func (f *feeder) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(f.notes, note) {
			f.notes = append(f.notes, note)
		}
	}
}

func (f *feeder) notef(text string, args ...any) { f.note(fmt.Sprintf(text, args...)) }
