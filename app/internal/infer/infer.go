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
	"github.com/psimesh/psimesh/internal/series"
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
	Time, Run string
	Columns   []string

	// Truth is the graph to score against, or nil.
	Truth *graph.Graph
}

// Run estimates the links among the series of one or more files, which are runs
// of one system. The notes tell of anything that was assumed or left out.
func Run(ctx context.Context, files section.Files, names []string, options Options) (report *score.Report, notes []string, err error) {
	f := &feeder{options: options}
	for _, name := range names {
		if err := f.readFile(ctx, files, name); err != nil {
			return nil, nil, err
		}
	}
	if f.tomograph == nil {
		return nil, nil, errors.New("there is no file of series to read")
	}
	result := f.tomograph.Result()
	f.sumUp()
	if options.Truth == nil {
		return score.Tomography(result, f.taps, nil), f.notes, nil
	}
	return score.AgainstGraph(result, f.truth, f.taps.Agents), f.notes, nil
}

func (f *feeder) readFile(ctx context.Context, files section.Files, name string) error {
	in, err := files.Open(section.File(name))
	if err != nil {
		return err
	}
	defer in.Close()
	file, err := series.Open(in, name)
	if err != nil {
		return err
	}
	r := &reader{feeder: f, file: file}
	if err := r.chooseColumns(); err != nil {
		return format.Errorf(name, 0, "%w", err)
	}
	if err := file.Rows(r.selection, func(row []float64) error {
		if r.rows++; r.rows%4096 == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return r.take(row)
	}); err != nil {
		return err
	}
	f.note(file.Notes()...)
	return r.finish()
}

func (f *feeder) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(f.notes, note) {
			f.notes = append(f.notes, note)
		}
	}
}

func (f *feeder) notef(text string, args ...any) { f.note(fmt.Sprintf(text, args...)) }
