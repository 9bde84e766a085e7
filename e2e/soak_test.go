//go:build unix

package e2e

import (
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"
)

// TestSoak kills roles at random moments of many runs. PSIMESH_SOAK says how
// many. A run's number is its seed, so `-run TestSoak/17$` repeats its choices.
func TestSoak(t *testing.T) {
	runs, err := strconv.Atoi(os.Getenv("PSIMESH_SOAK"))
	if err != nil {
		t.Skip("PSIMESH_SOAK does not give a number of runs")
	}
	want := newWorkspace(t).run("plain", clusterScenario).Digest
	var mu sync.Mutex
	tally := map[string]int{}
	t.Cleanup(func() { t.Logf("%d runs: %v", runs, tally) })
	for seed := range runs {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			kills := s.soak(rand.New(rand.NewPCG(uint64(seed), 0)))
			e := s.ending("out")
			mu.Lock()
			defer mu.Unlock()
			for _, name := range kills {
				tally["kills of the "+name]++
			}
			tally["recoveries"] += e.Recoveries
			if e.Status != "completed" || e.Digest != want {
				t.Fatalf("after kills of %q the run ended as %+v; want the digest %s", kills, e, want)
			}
			tally["equal digests"]++
		})
	}
}

// soak carries one run to its end, and returns the kills that came before it.
func (s *site) soak(random *rand.Rand) (kills []string) {
	const coordinator = 4
	roles := []struct {
		name  string
		start func() *process
	}{
		{"hosts", func() *process { return s.anyHost() }},
		{"hosts", func() *process { return s.anyHost() }},
		{"observer", s.observer},
		{"broker", func() *process { return s.broker() }},
		coordinator: {"coordinator", func() *process { return s.coordinator("s.yaml", "--out=out") }},
	}
	var running []*process
	s.write("s.yaml", clusterScenario+"pace: 4ms\n")
	for _, role := range roles {
		running = append(running, role.start())
	}
	// In one run of four, kills may fall into the start.
	if random.IntN(4) > 0 {
		s.awaitCheckpoint("out")
	}
	// The pauses are short enough that many kills fall into the recovery from the one before.
	for range 2 + random.IntN(4) {
		time.Sleep(time.Duration(random.IntN(1500)) * time.Millisecond)
		if _, err := os.Stat(s.path("out", "summary.json")); err == nil {
			break
		}
		i := random.IntN(len(roles))
		_ = running[i].cmd.Process.Kill() // it may just have ended with the run
		running[i].wait()
		running[i], kills = roles[i].start(), append(kills, roles[i].name)
	}
	running[coordinator].exits(0)
	return kills
}
