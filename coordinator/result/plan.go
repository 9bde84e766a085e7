package result

import (
	"errors"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// WritePlan stores all that resume and replay need. The scenario goes last,
// since it is what makes the folder a run folder.
func (f *Folder) WritePlan(p *planner.Plan) error {
	err := errors.Join(
		f.writeRecord(),
		f.writeSealed(planFile, p.Run),
		f.Write(WeightsFile, p.Weights.WriteMatrixMarket),
		f.Write(AgentsFile, func(w io.Writer) error { return writeAgents(w, p) }),
	)
	if err != nil {
		return err
	}
	return f.WriteScenario(p.Scenario)
}

// ReadPlan returns the plan that a folder's run was given.
func ReadPlan(dir string) (*plan.Run, error) {
	return readSealed[plan.Run](filepath.Join(dir, filepath.FromSlash(planFile)))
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

// WriteScenario stores the scenario with copies of its files, so that the
// folder runs anywhere. Call it again after a live change.
func (f *Folder) WriteScenario(s *scenario.Scenario) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	var copying error
	data, err := s.Encode(func(file section.File) string {
		if _, copied := f.inputs[file]; !copied {
			copying = errors.Join(copying, f.copyInput(file))
		}
		return f.inputs[file]
	})
	if err = errors.Join(err, copying); err != nil {
		return err
	}
	return f.write(ScenarioFile, true, bytesOf(data))
}

// copyInput keeps a file's name, in a folder of its own if another has it too.
func (f *Folder) copyInput(file section.File) error {
	if inside, err := filepath.Rel(f.Dir, string(file)); err == nil && filepath.IsLocal(inside) {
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
