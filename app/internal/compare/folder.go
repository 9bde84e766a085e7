package compare

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/confine"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/section"
)

// The files of a comparison's folder, beside a folder for each run.
const (
	File      = "comparison.json"
	TableFile = "comparison.csv"
	MeansFile = "means.csv"
	planDir   = "plan"
	inputsDir = "inputs" // in planDir
)

// Draft gathers a comparison's runs while they are validated. It keeps their
// scenarios' text, and not their plans.
type Draft struct {
	Comparison
	// Source is the scenario's file, if it has one. Whoever cannot read it cannot read the folder.
	Source string

	scenarios [][]byte
	targets   [][]float64             // of the first plan
	inputs    map[section.File]string // their copies, relative to planDir
}

// NewDraft starts a comparison.
func NewDraft(name string, grid *scenario.Grid) *Draft {
	return &Draft{
		Comparison: Comparison{Format: result.Format, Scenario: name, Swept: grid.Swept, Figures: grid.Figures, Best: grid.Best, Plot: grid.Plot},
		inputs:     map[section.File]string{},
	}
}

// Add appends a run of s.
func (d *Draft) Add(r Run, s *scenario.Scenario) error {
	var readErr error
	text, err := s.Encode(func(file section.File) string {
		if _, known := d.inputs[file]; !known {
			// Named by its contents, so that equal texts are equal runs.
			hash := sha256.New()
			readErr = errors.Join(readErr, confine.From(string(file))(hash))
			d.inputs[file] = path.Join(inputsDir, hex.EncodeToString(hash.Sum(nil)[:8]), filepath.Base(string(file)))
		}
		return d.inputs[file]
	})
	d.Runs = append(d.Runs, r)
	d.scenarios = append(d.scenarios, text)
	return errors.Join(err, readErr)
}

// AddPlan appends a run of p.
func (d *Draft) AddPlan(r Run, p *planner.Plan) error {
	targets := targetsOf(p)
	if d.targets == nil {
		d.targets = targets
		d.Smooth = slices.ContainsFunc(targets, func(w []float64) bool { return !slices.Equal(w, targets[0]) })
	}
	d.Smooth = d.Smooth && slices.EqualFunc(targets, d.targets, slices.Equal)
	r.Summary, r.Reference = result.Preview(p), referenceOf(p)
	return d.Add(r, p.Scenario)
}

// Folder is a comparison that this process alone may write to.
type Folder struct {
	*Comparison
	files *result.Folder
}

// Create stores the draft in a new folder, as [result.Create] chooses it. From
// then on the comparison needs none of the user's files.
func (d *Draft) Create(out string) (*Folder, error) {
	files, err := result.Create(out, d.Scenario)
	if err != nil {
		return nil, err
	}
	f := &Folder{new(d.Comparison), files}
	f.Folder, f.Runs = files.Dir, nil
	if err := d.store(f, num.UpTo(len(d.Runs))); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	files.MakeLatest()
	return f, nil
}

// store adds some of the draft's runs to f.
func (d *Draft) store(f *Folder, runs []int) error {
	if d.Source != "" {
		if err := f.files.Restrict(d.Source); err != nil {
			return err
		}
	}
	var stored []string
	for _, file := range slices.Sorted(maps.Keys(d.inputs)) {
		name := path.Join(planDir, d.inputs[file])
		if err := f.files.Copy(name, string(file)); err != nil {
			return err
		}
		stored = append(stored, name)
	}
	first := f.lastNumber() + 1
	for n, i := range runs {
		r := d.Runs[i]
		if r.Status == Infeasible {
			f.insert(r)
			continue
		}
		r.Folder = folderName(first+n, first+len(runs)-1, d.RunLabel(i))
		r.Reset()
		f.insert(r)
		err := f.files.Write(scenarioFile(&r), func(w io.Writer) error {
			_, err := w.Write(d.scenarios[i])
			return err
		})
		if err != nil {
			return err
		}
		stored = append(stored, scenarioFile(&r))
	}
	if err := f.files.Seal(stored); err != nil {
		return err
	}
	f.Conclude()
	return f.writeJSON()
}

func scenarioFile(r *Run) string { return path.Join(planDir, r.Folder+".yaml") }

// Holds reports whether dir is the folder of a comparison.
func Holds(dir string) bool {
	_, err := os.Stat(filepath.Join(result.Follow(dir), File))
	return err == nil
}

// Read returns the comparison in dir, with each run as its own folder has it now.
func Read(dir string) (*Comparison, error) {
	dir, err := filepath.EvalSymlinks(result.Follow(dir))
	if err != nil {
		return nil, err
	}
	name := filepath.Join(dir, File)
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	c := &Comparison{Folder: dir}
	if err := json.Unmarshal(data, c); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if c.Format > result.Format {
		return nil, fmt.Errorf("%s has format %d, from a later release of psimesh", name, c.Format)
	}
	for i := range c.Runs {
		r := &c.Runs[i]
		if len(r.Values) != len(c.Swept) || r.Status != Infeasible && folderNumber(r.Folder) == 0 {
			return nil, fmt.Errorf("%s: run %d is not as psimesh wrote it; was the file edited?", name, i+1)
		}
		if r.Status == Infeasible {
			continue
		}
		r.Reset()
		if s, err := result.ReadSummary(c.Dir(r)); err == nil {
			r.Record(s)
		} else if !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
	c.Conclude()
	return c, nil
}

// Open takes over the comparison in dir, unless it is still going.
func Open(dir string) (*Folder, error) {
	dir, err := filepath.EvalSymlinks(result.Follow(dir))
	if err != nil {
		return nil, err
	}
	files, err := result.Lock(dir)
	if err != nil {
		return nil, err
	}
	c, err := Read(dir)
	if err != nil {
		return nil, errors.Join(err, files.Close())
	}
	return &Folder{c, files}, nil
}

// Close lets others take the folder over.
func (f *Folder) Close() error { return f.files.Close() }

// ScenarioFile returns the place of the scenario that a run begins from.
func (f *Folder) ScenarioFile(r *Run) string { return f.files.Path(scenarioFile(r)) }

// Dir returns the folder of one run.
func (c *Comparison) Dir(r *Run) string { return filepath.Join(c.Folder, r.Folder) }

// Current returns the run folder to look into for dir: for a comparison, that
// of the run that was begun last, and otherwise the folder that dir stands for.
func Current(dir string) string {
	dir = result.Follow(dir)
	if c, err := Read(dir); err == nil {
		begun := dir
		for i := range c.Runs {
			if r := &c.Runs[i]; c.Begun(r) {
				begun = c.Dir(r)
				if result.Running(begun) {
					break
				}
			}
		}
		return begun
	}
	return dir
}

// Begun reports whether a run has a folder that can be resumed.
func (c *Comparison) Begun(r *Run) bool {
	_, err := result.Resolve(c.Dir(r))
	return r.Folder != "" && err == nil
}

// Begin returns the scenario of a run that has not begun, and clears away what
// a kill may have left of its plan.
func (f *Folder) Begin(r *Run) (*scenario.Document, error) {
	d, err := scenario.Open(f.ScenarioFile(r))
	if err != nil {
		return nil, err
	}
	d.Name = f.Scenario
	if _, err := os.Stat(filepath.Join(f.Dir(r), result.LogsFile)); err == nil {
		return nil, fmt.Errorf("%s holds results but no %s; remove it to run it again", f.Dir(r), result.ScenarioFile)
	}
	return d, os.RemoveAll(f.Dir(r))
}

// WriteTables stores the results of the runs so far.
func (f *Folder) WriteTables() error {
	f.Conclude()
	errs := []error{f.files.Write(TableFile, f.writeTable), f.files.Write(LaTeXFile, f.writeLaTeX)}
	if f.Repeated() {
		errs = append(errs, f.files.Write(MeansFile, f.writeMeans))
	}
	return errors.Join(append(errs, f.writeJSON())...)
}

func (f *Folder) writeJSON() error { return f.files.Write(File, report.JSON(f.Comparison)) }
