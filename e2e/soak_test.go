//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/psimesh/psimesh/internal/testkit"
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
			s := newCluster(t)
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
func (s *cluster) soak(random *rand.Rand) (kills []string) {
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

// TestRealtimeSoak kills members at random for as long as PSIMESH_REALTIME_SOAK says, such as 10m.
func TestRealtimeSoak(t *testing.T) {
	length, err := time.ParseDuration(os.Getenv("PSIMESH_REALTIME_SOAK"))
	if err != nil {
		t.Skip("set PSIMESH_REALTIME_SOAK to a duration to run this")
	}
	w, random := newWorkspace(t), rand.New(rand.NewPCG(1, 0))
	w.lifetime = length + hangTimeout
	p := w.start("run", "field", "--set=pace=20ms", "--processes=5", "--json", "--out=out")
	ask := func(args ...string) *process { return w.start(append(args, "--run=out")...) }
	var coordinator, survivor []int
	kills := 0
	for end := time.Now().Add(length); time.Now().Before(end); kills++ {
		awaitRounds(t, ask, 50+random.IntN(300))
		w.killChild("out", []string{"host 1", "host 2", "host 3", "host 4", "the observer"}[random.IntN(5)])
		coordinator, survivor = append(coordinator, residentMiB(t, p.cmd.Process.Pid)), append(survivor, residentMiB(t, w.child("out", "host 0").Pid))
	}
	p.signal(os.Interrupt)
	s := p.exits(0).summary()
	t.Logf("%d kills in %d rounds, ending at %.1f dB, with a journal of %d MiB", kills, s.Rounds, *s.MSD, len(w.read("out", "journal.bin"))>>20)
	for name, sizes := range map[string][]int{"the coordinator": coordinator, "host 0": survivor} {
		early, late := slices.Max(sizes[:kills/2]), slices.Max(sizes[kills/2:])
		if t.Logf("%s: at most %d MiB in the first half, and %d MiB in the second", name, early, late); 4*late > 5*early {
			t.Errorf("%s grows: %v", name, sizes)
		}
	}
	w.start("replay", "out").exits(0)
}

func residentMiB(t *testing.T, pid int) int {
	t.Helper()
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	testkit.NoError(t, err)
	pages, err := strconv.Atoi(strings.Fields(string(data))[1])
	testkit.NoError(t, err)
	return pages * os.Getpagesize() >> 20
}
