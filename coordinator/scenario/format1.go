package scenario

import (
	"cmp"

	"github.com/psimesh/psimesh/agent/cost"
	"github.com/psimesh/psimesh/coordinator/graph"
)

// MigrateFormat1 sets the keys that read a scenario's files as they were read when a run folder of format 1 was made.
func (s *Scenario) MigrateFormat1() {
	if file, ok := s.Graph.Value.(*graph.File); ok {
		file.NameAttribute = cmp.Or(file.NameAttribute, "id")
		file.Weight = "weight"
	}
	switch task := s.Task.Value.(type) {
	case *cost.LeastSquares:
		task.Data.Categories = "skip"
	case *cost.Logistic:
		task.Data.Categories = "skip"
	}
}
