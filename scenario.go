package psimesh

import (
	"strings"

	"github.com/psimesh/psimesh/app"
	"github.com/psimesh/psimesh/coordinator/scenario"
)

// Scenario describes an experiment. It never changes, so runs may share it.
// Its keys and files are checked when it is run, against the kinds of [Options].
type Scenario struct{ written app.Scenario }

// Load reads a scenario file or, if there is none of that name, a bundled example such as "demo".
func Load(path string) (*Scenario, error) {
	written, err := app.OpenScenario(path)
	if err != nil {
		return nil, err
	}
	return &Scenario{written}, nil
}

// Parse reads a scenario from YAML or JSON. Its paths are relative to the working folder.
func Parse(text string) (*Scenario, error) {
	d, err := scenario.Read(strings.NewReader(text), "scenario")
	if err != nil {
		return nil, err
	}
	return &Scenario{app.Scenario{Document: d}}, nil
}

// With returns a copy with keys overridden, as by --set: With("strategy.step_size=0.02", "seed=7").
func (s *Scenario) With(assignments ...string) (*Scenario, error) {
	changed := s.clone()
	for _, assignment := range assignments {
		if err := changed.Set("With", assignment); err != nil {
			return nil, err
		}
	}
	return &Scenario{changed}, nil
}

func (s *Scenario) clone() app.Scenario {
	return app.Scenario{Document: s.written.Clone(), File: s.written.File}
}
