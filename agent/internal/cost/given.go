package cost

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/section"
)

// vector is written as a list, or as the one number that all its entries are.
type vector []float64

// UnmarshalJSON reads either form.
func (v *vector) UnmarshalJSON(data []byte) error {
	entries := []float64{0}
	if json.Unmarshal(data, &entries[0]) != nil && json.Unmarshal(data, &entries) != nil || len(entries) == 0 {
		return errors.New("want a number, or a list with one for each entry")
	}
	*v = entries
	return nil
}

// Validate implements section.Validator.
func (t *Target) Validate() error {
	if t.File != "" && t.Kind == commonTarget {
		t.Kind = fileTarget
	}
	switch {
	case (t.File != "") != (t.Kind == fileTarget):
		return section.Errorf("file", "kind: file and a file go together")
	case t.Kind != commonTarget && (t.Values != nil || t.ByAgent.Values != nil):
		return section.Errorf("values", "they need kind: common")
	}
	return nil
}

// each returns a vector for each agent. One that is smaller than dim takes its start.
func (t Target) each(setting learn.Setting, dim int) (targets [][]float64, notes []string, err error) {
	switch {
	case t.File != "":
		targets, notes, err = ReadVectors(t.File, setting, dim)
		return targets, notes, section.Within("file", err)
	case t.ByAgent.Values != nil:
		targets, err = t.listed(setting.Names, dim)
		return targets, nil, section.Within("values", err)
	}
	targets, err = t.draw(setting, dim)
	return targets, nil, err
}

func (t Target) listed(agents []string, dim int) ([][]float64, error) {
	vectors, err := t.ByAgent.Each(agents)
	if err != nil {
		return nil, err
	}
	targets := make([][]float64, len(agents))
	for k, v := range vectors {
		if len(v) != 1 && len(v) != dim {
			return nil, fmt.Errorf("agent %q has %d values; give one, or as many as dim, which is %d", agents[k], len(v), dim)
		}
		targets[k] = slices.Repeat(v, dim/len(v))
	}
	return targets, nil
}

// ReadVectors reads a table with a row for each agent, or one row for all.
func ReadVectors(file section.File, setting learn.Setting, dim int) (targets [][]float64, notes []string, err error) {
	name, agents := string(file), setting.Names
	r, err := setting.Files.Open(file)
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	m, err := format.ReadMatrix(r, name)
	if err != nil {
		return nil, nil, err
	}
	if m.Rows == 1 && m.Columns == dim && m.RowNames == nil {
		row := make([]float64, dim)
		for _, entry := range m.Entries {
			row[entry.Column] = entry.Value
		}
		return slices.Repeat([][]float64{row}, len(agents)), nil, nil
	}
	if m.Rows != len(agents) || m.Columns != dim {
		return nil, nil, format.Errorf(name, 0, "it has %s and %s of numbers, but needs a row for each of the %d agents, or one for all, and as many columns as dim, which is %d; a column of names is headed \"agent\"",
			format.Count(m.Rows, "row"), format.Count(m.Columns, "column"), len(agents), dim)
	}
	places := num.UpTo(m.Rows)
	if m.RowNames != nil {
		var note string
		places, note = matchAgents(m.RowNames, agents)
		if note != "" {
			notes = []string{note}
		}
	}
	targets = make([][]float64, len(agents))
	for row, k := range places {
		if k < 0 {
			return nil, nil, format.Errorf(name, 0, "%w", section.Unknown("agent", m.RowNames[row], agents))
		}
		if targets[k] != nil {
			return nil, nil, format.Errorf(name, 0, "agent %q has two rows", agents[k])
		}
		targets[k] = make([]float64, dim)
	}
	for _, entry := range m.Entries {
		targets[places[entry.Row]][entry.Column] = entry.Value
	}
	return targets, notes, nil
}
