package e2e

import (
	"os"
	"testing"

	"github.com/psimesh/psimesh/coordinator/result"
)

func TestDemoLeavesItsFolder(t *testing.T) {
	w := newWorkspace(t)
	s := w.start("run", "--json").exits(0).summary()
	if s.Status != result.Completed || s.Tomography.Links == 0 || s.Tomography.FalseLinks.Value != 0 {
		t.Errorf("status %s, tomography %+v", s.Status, s.Tomography.Scores)
	}
	for _, name := range []string{
		"scenario.yaml", "summary.json", "curves.csv", "estimates.csv", "plan/weights.mtx", "plan/agents.csv",
		"links.csv", "events.jsonl", "logs.jsonl",
	} {
		if _, err := os.Stat(w.path("runs", "latest", name)); err != nil {
			t.Error(err)
		}
	}
}
