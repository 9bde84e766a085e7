package launch

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/testkit"
)

func TestADivergedRunFinishesItsRecording(t *testing.T) {
	x := newAttempt(t, "graph: {kind: ring, agents: 6}\nstrategy: {step_size: 5}\nobserver: {agents: 4, from_round: 2, record: csv}\n")
	if s, _ := x.run(t.Context(), Options{Transport: Memory}); s.Status != result.Diverged {
		t.Fatalf("the run is %s: %s", s.Status, s.Error)
	}
	_, err := os.Stat(filepath.Join(x.dir, "taps.csv"))
	testkit.NoError(t, err)
}
