package result

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// Roster is the names that people may call a run's agents by.
type Roster struct {
	Graph  *graph.Graph // only its names count; nil takes any name
	Groups section.Groups
}

// ReadRoster reads the names in a run folder.
func ReadRoster(dir string) (Roster, error) {
	names, err := readColumn(dir, AgentsFile, 0)
	if err != nil {
		return Roster{}, err
	}
	text, err := os.ReadFile(filepath.Join(dir, ScenarioFile))
	if err != nil {
		return Roster{}, err
	}
	var stored struct{ Groups section.Groups }
	_ = yaml.Unmarshal(text, &stored) // a scenario that was edited has no groups to offer
	return Roster{&graph.Graph{Names: names}, stored.Groups}, nil
}

// Expand returns the agents in lists such as 3,4 or 0..9,eu. An agent's own name may hold commas.
func (r Roster) Expand(lists []string) (agents []string, err error) {
	for _, list := range lists {
		if r.Graph != nil && r.check(section.Name(list)) == nil {
			agents = append(agents, list)
			continue
		}
		var names []section.Name
		for name := range strings.SplitSeq(list, ",") {
			name = strings.TrimSpace(name)
			if name != "" {
				names = append(names, section.Name(name))
			}
		}
		if names, err = r.Groups.Expand(names); err != nil {
			return nil, err
		}
		for _, name := range names {
			if err := r.check(name); err != nil {
				return nil, err
			}
			agents = append(agents, string(name))
		}
	}
	return agents, nil
}

func (r Roster) check(name section.Name) (err error) {
	if r.Graph != nil {
		_, err = r.Graph.Index(name)
	}
	return err
}

// ReadHostCount returns over how many hosts the run in dir was last spread.
func ReadHostCount(dir string) (int, error) {
	hosts, err := readColumn(dir, HostsFile, 1)
	if errors.Is(err, fs.ErrNotExist) {
		return 1, nil
	}
	slices.Sort(hosts)
	return len(slices.Compact(hosts)), err
}

func readColumn(dir, name string, column int) (cells []string, err error) {
	path := filepath.Join(dir, name)
	rows, err := readCSV(path)
	if err != nil {
		return nil, err
	}
	if len(rows) < 2 || len(rows[0]) <= column {
		return nil, fmt.Errorf("%s is damaged", path)
	}
	for _, row := range rows[1:] {
		cells = append(cells, format.Unguard(row[column]))
	}
	return cells, nil
}
