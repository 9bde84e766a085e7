package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto/section"
)

// tomographyFlags are what infer and observe share.
type tomographyFlags struct {
	estimator, out string
	level          float64
	window         int
}

func (f *tomographyFlags) register(cmd *cobra.Command) {
	flags, defaults := cmd.Flags(), scenario.DefaultObserver()
	flags.StringVar(&f.estimator, "estimator", defaults.Estimator, "the estimator's `NAME`: "+strings.Join(estimate.Names(), ", "))
	flags.Float64Var(&f.level, "level", defaults.Level, "the `CHANCE` of any false link")
	flags.IntVar(&f.window, "window", 0, "look for links that appear or vanish in steps of `N` rounds (default: as few as the series allow)")
	flags.StringVar(&f.out, "out", "", "put the results in `DIR`, which must be new or empty (default runs/"+cmd.Name()+"/<time>)")
}

// check refuses bad flags before any long work.
func (f *tomographyFlags) check() error {
	switch {
	case !slices.Contains(estimate.Names(), f.estimator):
		return section.Unknown("estimator", f.estimator, estimate.Names())
	case !(f.level > 0 && f.level <= 0.5):
		return fmt.Errorf("--level is the chance of any false link, above 0 and at most 0.5, and cannot be %g", f.level)
	case f.window < 0:
		return fmt.Errorf("--window cannot be %d rounds", f.window)
	}
	return result.CheckEmpty(f.out)
}

// createFolder leaves runs/latest alone, since other commands find a running job by it.
func (f *tomographyFlags) createFolder(command string) (*result.Folder, error) {
	return result.Create(cmp.Or(f.out, filepath.Join(result.Runs, command, time.Now().UTC().Format("20060102-150405.000"))), "")
}

// writeTomography writes a report's files, and prints it.
func (a *app) writeTomography(folder *result.Folder, title string, found *score.Report, notes []string) error {
	rows := report.Tomography(found)
	addStrongestLinks(&rows, found.Result)
	for _, note := range notes {
		rows.Add("notes", report.Plain, "%s", note)
	}
	errs := []error{folder.Write(result.LinksFile, found.WriteLinks), folder.Write("links.graphml", found.WriteGraph)}
	if found.HasBlocks() {
		errs = append(errs, folder.Write(result.BlocksFile, found.WriteBlocks))
	}
	errs = append(errs, report.Document{Title: title, Rows: rows, Figures: figure.Tomography(found)}.Write(folder.Dir))
	summary := map[string]any{"format": result.Format, "tomography": found, "notes": append([]string{}, notes...)}
	errs = append(errs, folder.Write(result.SummaryFile, report.JSON(summary)))
	if err := errors.Join(errs...); err != nil {
		return &exitError{exitFailed, err}
	}
	if a.json {
		for _, note := range notes {
			fmt.Fprintln(a.stderr, "note:", format.Printable(note))
		}
		return a.printJSON(found)
	}
	rows.Add("results", report.Plain, "%s", folder.Dir)
	return printRows(a.stdout, rows)
}

// addStrongestLinks lists a few links, with an arrow where the evidence has a direction.
func addStrongestLinks(rows *report.Rows, r *estimate.Result) {
	const listed = 10
	pair := func(from, to int) estimate.Pair { return r.Pairs[estimate.PairIndex(len(r.Names), from, to)] }
	links := slices.DeleteFunc(slices.Clone(r.Distinct(&r.Estimate)), func(p estimate.Pair) bool { return !p.Linked })
	slices.SortStableFunc(links, func(a, b estimate.Pair) int { return cmp.Compare(b.Score, a.Score) })
	for _, link := range links[:min(listed, len(links))] {
		p, back := pair(link.From, link.To), pair(link.To, link.From)
		if !r.Directed && back.Z > p.Z {
			p, back = back, p
		}
		arrow, when := "–", ""
		switch {
		case p.SameSample:
			when = ", within a sample"
		case p.Lag > 1:
			when = fmt.Sprintf(", %d samples later", p.Lag)
		}
		if !p.SameSample && (r.Directed || back.PValue > 0.01 && p.Lag > 0) {
			arrow = "→"
		}
		rows.Add("links", report.Plain, "%s %s %s: %.3g ± %.2g%s", r.Names[p.From], arrow, r.Names[p.To], p.Weight, p.StdError, when)
	}
	if len(links) > listed {
		rows.Add("links", report.Plain, "and %d more, in %s", len(links)-listed, result.LinksFile)
	}
}
