// Package experiment runs, resumes, replays and compares scenarios. The command
// line and the library both call it. It never prints: what people should see
// goes to the callbacks of a [Runner].
package experiment

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/examples"
	"github.com/psimesh/psimesh/internal/machine"
	"github.com/psimesh/psimesh/proto/section"
)

// Scenario is a scenario as it was written.
type Scenario struct {
	*scenario.Document
	// File is where it came from, if that is a regular file. Whoever cannot read it cannot read the results.
	File string
	// Cases, if set, are the only ones to run.
	Cases []string
}

// Open reads the file of that name, or else the bundled example.
func Open(name string) (Scenario, error) {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return openExample(name)
	}
	var s Scenario
	if err == nil && info.Mode().IsRegular() {
		s.File = name
	}
	s.Document, err = scenario.Open(name)
	return s, err
}

func openExample(name string) (Scenario, error) {
	text, ok := examples.Text(name)
	if !ok {
		return Scenario{}, fmt.Errorf("no scenario file %s, and %w", name, section.Unknown("example", name, examples.Names()))
	}
	d, err := scenario.Read(strings.NewReader(text), name)
	return Scenario{Document: d}, err
}

// Grid returns the runs that the scenario asks for.
func (s Scenario) Grid() (*scenario.Grid, error) {
	grid, err := s.Document.Grid()
	if err != nil {
		return nil, err
	}
	if len(s.Cases) > 0 {
		if err := grid.Only(s.Cases); err != nil {
			return nil, fmt.Errorf("--case: %w", err)
		}
	}
	for i, figure := range grid.Figures {
		if err := result.CheckFigure(figure); err != nil {
			return nil, s.Locate(section.Within("figure."+strconv.Itoa(i), err))
		}
	}
	return grid, nil
}

// Planner turns scenarios into plans.
type Planner struct {
	Kinds agent.Kinds
	// RemoteHosts says that the agents will not be on this machine. Each host is judged by its own memory as it joins.
	RemoteHosts bool
	// InMemory says that they will be on the memory transport, and so need less.
	InMemory bool
	// TimesRounds has a draft predict the time of each run's rounds, which takes a dry run.
	TimesRounds bool
	// Progress, if set, hears of a long search for weights.
	Progress func(iteration int, gap float64)
}

// Plan reads and resolves the scenario of one run. Close the plan when done.
func (pl Planner) Plan(ctx context.Context, d *scenario.Document) (*planner.Plan, error) {
	s, err := pl.Decode(d)
	if err != nil {
		return nil, err
	}
	return pl.resolve(ctx, s, planner.Options{})
}

// Decode reads the scenario of one run, and opens none of its files.
func (pl Planner) Decode(d *scenario.Document) (*scenario.Scenario, error) {
	s, err := d.Decode(pl.Kinds)
	if err != nil {
		return nil, err
	}
	return s, s.Locate(result.CheckExpectations(s))
}

// resolve plans s, with any options for a stored run.
func (pl Planner) resolve(ctx context.Context, s *scenario.Scenario, options planner.Options) (*planner.Plan, error) {
	options.Files = scenario.Disk{}
	options.Progress = pl.Progress
	options.InMemory = pl.InMemory
	if !pl.RemoteHosts {
		options.MemoryBytes = machine.Memory()
	}
	return planner.Make(ctx, s, options)
}
