package compare

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/format"
)

// Extend adds to the comparison in dir those runs of the draft that it lacks,
// and gives it the draft's way of showing them. It keeps every run that it has.
func (d *Draft) Extend(dir string) (*Folder, error) {
	f, err := Open(dir)
	if err != nil {
		return nil, err
	}
	if err := d.extend(f); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (d *Draft) extend(f *Folder) error {
	if _, err := result.CheckEdits(f.Folder); err != nil {
		return err
	}
	added, err := d.missingRuns(f)
	if err != nil {
		return fmt.Errorf("cannot add to the comparison in %s: %w; or choose a new folder", f.Folder, err)
	}
	f.Figures = d.Figures
	f.Best = d.Best
	f.Plot = d.Plot
	// The figure of smoothness shows one set of targets.
	f.Smooth = f.Smooth && d.Smooth && sameProblem(slices.Concat(f.Runs, d.Runs))
	if err := d.store(f, added); err != nil {
		return err
	}
	return f.removePlots()
}

// missingRuns returns the draft's runs that f lacks, or why the two cannot be one comparison.
func (d *Draft) missingRuns(f *Folder) (added []int, err error) {
	switch {
	case f.Format < result.Format:
		return nil, fmt.Errorf("it has format %d, in which some figures mean other things; run all its cases again", f.Format)
	case !slices.Equal(f.Swept, d.Swept):
		return nil, fmt.Errorf("it sweeps %q, and this scenario %q; sweep the same keys", f.Swept, d.Swept)
	case len(f.Runs) > 0 && (f.Runs[0].Case == "") != (d.Runs[0].Case == ""):
		return nil, errors.New("only one of the two has cases; make them agree")
	}
	for i, r := range d.Runs {
		j := slices.IndexFunc(f.Runs, r.same)
		if j < 0 || f.Runs[j].Status == Infeasible {
			added = append(added, i)
			continue
		}
		stored, err := os.ReadFile(f.ScenarioFile(&f.Runs[j]))
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(stored, d.scenarios[i]) {
			return nil, fmt.Errorf("it has %s %s; give the case another name", format.Quote(d.RunLabel(i)), difference(string(stored), string(d.scenarios[i])))
		}
	}
	if runs := len(f.Runs) + len(added); runs > scenario.MaxRuns {
		return nil, fmt.Errorf("it would have %d runs, and the limit is %d; add fewer", runs, scenario.MaxRuns)
	}
	return added, nil
}

// difference words the first line in which a stored scenario differs from another.
func difference(stored, now string) string {
	was, is := strings.Split(stored, "\n"), strings.Split(now, "\n")
	i := 0
	for i < min(len(was), len(is))-1 && was[i] == is[i] {
		i++
	}
	if strings.Contains(was[i], inputsDir+"/") && strings.Contains(is[i], inputsDir+"/") {
		return "with another input file, at " + format.Quote(strings.TrimSpace(was[i]))
	}
	return fmt.Sprintf("with %s where this scenario has %s", format.Quote(strings.TrimSpace(was[i])), format.Quote(strings.TrimSpace(is[i])))
}

func (r *Run) same(other Run) bool { return r.equal(other.Setting) && r.Seed == other.Seed }

func sameProblem(runs []Run) bool {
	runs = slices.DeleteFunc(runs, func(r Run) bool { return r.Reference == nil })
	return !slices.ContainsFunc(runs, func(r Run) bool { return r.Reference.Problem != runs[0].Reference.Problem })
}

// insert puts a run after the last of its setting or else of its case, so that groups stay together.
func (c *Comparison) insert(r Run) {
	c.Runs = slices.DeleteFunc(c.Runs, r.same) // one that had no weights
	at := len(c.Runs)
	for _, related := range []func(Run) bool{
		func(other Run) bool { return other.Case == r.Case },
		func(other Run) bool { return other.equal(r.Setting) },
	} {
		for i, other := range c.Runs {
			if related(other) {
				at = i + 1
			}
		}
	}
	c.Runs = slices.Insert(c.Runs, at, r)
}

// removePlots clears those that may not be drawn again, and would then lack the new runs.
func (f *Folder) removePlots() error {
	dir := f.files.Path(result.PlotsDir)
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		ending := filepath.Ext(entry.Name())
		name := strings.TrimSuffix(entry.Name(), ending)
		key, swept := strings.CutPrefix(name, "sweep-")
		ours := swept && result.CheckFigure(key) == nil || name == "error-against-bytes" || name == "smoothness"
		if ours && slices.Contains([]string{".png", ".pdf", ".svg"}, ending) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
