package result

import (
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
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
		f.writeChecksummed(planFile, proto.EncodePlan(&p.Run)),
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
	if err := f.writeDurably(ScenarioFile, bytesOf(text)); err != nil {
		return err
	}
	f.MakeLatest()
	return nil
}

// ReadPlan returns the plan that a folder's run was given.
func ReadPlan(dir string) (*plan.Run, error) {
	record, err := readChecksummed(filepath.Join(dir, planFile))
	if err != nil {
		return nil, err
	}
	return proto.DecodePlan(record)
}

func writeAgents(w io.Writer, p *planner.Plan) error {
	table := format.NewWriter(w, append([]string{"agent"}, p.Problem.Columns...)...)
	for k, name := range p.Names {
		table.Text(name)
		if p.Problem.Describe != nil {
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
		return f.writeDurably(ScenarioFile, bytesOf(text))
	}
	// The record accepts both texts until the new one is in place, so that a kill does not pass for an edit.
	changing := *f.record
	changing.NextScenario = string(text)
	if changing.Files, err = f.checksums(text); err != nil {
		return err
	}
	if err := f.writeJSON(recordFile, &changing); err != nil {
		return err
	}
	if err := f.writeDurably(ScenarioFile, bytesOf(text)); err != nil {
		return err
	}
	f.record.Scenario = string(text)
	f.record.NextScenario = ""
	f.record.Files = changing.Files
	_ = f.writeJSON(recordFile, f.record) // the change is made, and the record above holds it too
	return nil
}
