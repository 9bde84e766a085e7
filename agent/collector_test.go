package agent

import (
	"runtime/debug"
	"testing"
)

func TestOnlyAHugeHostLimitsGarbageAndOnlyWhileItRuns(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(defaultPercent))
	for _, c := range []struct{ agents, chosen, want int }{{10, 100, 100}, {100_000, 100, 100}, {1_000_000, 100, 20}, {1_000_000, 300, 300}} {
		debug.SetGCPercent(c.chosen)
		stop := tuneCollector(c.agents)
		during := debug.SetGCPercent(c.want)
		stop()
		if after := debug.SetGCPercent(c.chosen); during != c.want || after != c.chosen {
			t.Errorf("%+v: GOGC is %d during the run, and %d after it", c, during, after)
		}
	}
}
