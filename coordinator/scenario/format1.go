package scenario

import (
	"cmp"
	"encoding/json"

	"github.com/psimesh/psimesh/coordinator/graph"
)

// MigrateFormat1 sets the keys that read a scenario's files as they were read when a run folder of format 1 was made.
func (s *Scenario) MigrateFormat1() {
	if file, ok := s.Graph.Value.(*graph.File); ok {
		file.NameAttribute = cmp.Or(file.NameAttribute, "id")
		file.Weight = "weight"
	}
	if s.Task.Kind == "least-squares" || s.Task.Kind == "logistic" {
		_ = json.Unmarshal([]byte(`{"data": {"categories": "skip"}}`), s.Task.Value) // a user's own kind of that name may lack the key
	}
}
