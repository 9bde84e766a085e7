// Package experiment runs, resumes, replays and compares scenarios. The command
// line and the library both call it. It never prints: what people should see
// goes to the callbacks of a [Runner].
package experiment

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/examples"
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
