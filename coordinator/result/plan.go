package result

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// WritePlan stores all that resume and replay need, with copies of the scenario's
// files, so that the folder runs anywhere. The copies go first, since a private
// one makes the folder private. The scenario goes last, since it is what makes
// the folder a run folder.
func (f *Folder) WritePlan(p *planner.Plan) error {
	text, err := f.encodeScenario(p.Scenario)
	if err != nil {
		return err
	}
	err = errors.Join(
		f.writeSealed(planFile, proto.EncodePlan(&p.Run)),
		f.Write(WeightsFile, p.Weights.WriteMatrixMarket),
		f.Write(AgentsFile, func(w io.Writer) error { return writeAgents(w, p) }),
	)
	if err != nil {
		return err
	}
	f.record.Scenario = string(text)
	if err := f.Seal(slices.Collect(maps.Values(f.inputs))); err != nil {
		return err
	}
	if err := f.write(ScenarioFile, true, bytesOf(text)); err != nil {
		return err
	}
	f.MakeLatest()
	return nil
}

// ReadPlan returns the plan that a folder's run was given.
func ReadPlan(dir string) (*plan.Run, error) {
	record, err := readSealed(filepath.Join(dir, filepath.FromSlash(planFile)))
	if err != nil {
		return nil, err
	}
	return proto.DecodePlan(record)
}

func writeAgents(w io.Writer, p *planner.Plan) error {
	table := format.NewWriter(w, append([]string{"agent"}, p.Problem.Columns...)...)
	for k, name := range p.Names {
		if table.Text(name); p.Problem.Describe != nil {
			table.Float(p.Problem.Describe(k)...)
		}
		table.EndRow()
	}
	return table.Flush()
}

// WriteScenario stores the scenario after a live change.
func (f *Folder) WriteScenario(s *scenario.Scenario) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	text, err := f.encodeScenario(s)
	if err != nil {
		return err
	}
	if f.record == nil {
		return f.write(ScenarioFile, true, bytesOf(text))
	}
	// The record owns to both texts until the new one is in place, so that a kill does not pass for an edit.
	changing := *f.record
	changing.NextScenario = string(text)
	if changing.Files, err = f.checksums(text); err != nil {
		return err
	}
	if err := f.writeRecord(&changing); err != nil {
		return err
	}
	if err := f.write(ScenarioFile, true, bytesOf(text)); err != nil {
		return err
	}
	f.record.Scenario = string(text)
	f.record.NextScenario = ""
	f.record.Files = changing.Files
	_ = f.writeRecord(f.record) // the change is made, and the record above holds it too
	return nil
}

// checksums returns those of the record, and those of any new inputs that a scenario names.
func (f *Folder) checksums(text []byte) (sums map[string]string, err error) {
	sums = map[string]string{}
	maps.Copy(sums, f.record.Files)
	for _, name := range f.inputs {
		if sums[name] == "" && bytes.Contains(text, []byte(path.Dir(name)+"/")) {
			if sums[name], err = checksum(f.Path(name)); err != nil {
				return nil, err
			}
		}
	}
	return sums, nil
}

// AddInput stores a file that a live change brings, in a folder of its own. It returns
// the file's name for the scenario, and a function that takes it out again.
func (f *Folder) AddInput(base string, data []byte) (file section.File, discard func(), err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var dir string
	for n := 1; dir == "" || err == nil; n++ {
		dir = path.Join(inputsDir, "live-"+strconv.Itoa(n))
		_, err = os.Lstat(f.Path(dir))
	}
	name := path.Join(dir, base)
	file = section.File(f.Path(name))
	f.inputs[file] = name
	discard = func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.inputs, file)
		_ = os.RemoveAll(f.Path(dir)) // nothing names it
	}
	return file, discard, f.write(name, true, bytesOf(data))
}

// encodeScenario copies those of the scenario's files that the folder lacks.
func (f *Folder) encodeScenario(s *scenario.Scenario) ([]byte, error) {
	var copying error
	text, err := s.Encode(func(file section.File) string {
		if _, copied := f.inputs[file]; !copied {
			copying = errors.Join(copying, f.copyInput(file))
		}
		return f.inputs[file]
	})
	return text, errors.Join(err, copying)
}

// copyInput keeps a file's name, in a folder of its own if another has it too.
func (f *Folder) copyInput(file section.File) error {
	if inside, err := filepath.Rel(f.Dir, string(file)); err == nil && filepath.IsLocal(inside) && !f.created {
		f.inputs[file] = filepath.ToSlash(inside)
		return nil
	}
	name := path.Join(inputsDir, filepath.Base(string(file)))
	if slices.Contains(slices.Collect(maps.Values(f.inputs)), name) {
		name = path.Join(inputsDir, strconv.Itoa(len(f.inputs)+1), path.Base(name))
	}
	f.inputs[file] = name
	return f.Copy(name, string(file))
}
