package e2e

import (
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

// limited starts psimesh with so many MiB for its data.
func (w *workspace) limited(mebibytes int, args ...string) *process {
	return w.startProgram("sh", append([]string{"-c", "ulimit -d " + strconv.Itoa(mebibytes<<10) + ` && exec "$@"`, "sh", binary}, args...)...)
}

func TestARunThatCannotFitIsRefusedWithWhatItNeeds(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("wide.yaml", "{graph: {kind: ring, agents: 50}, trials: 10000, task: {dim: 50}, rounds: 5}")
	for _, command := range []string{"check", "run"} {
		w.limited(1024, command, "wide.yaml").exits(2).says("GiB of memory", "may use 1.0")
	}
	w.write("links.yaml", "{graph: {kind: complete, agents: 300}, trials: 1000, task: {dim: 100}, faults: [{kind: loss, probability: 0.1}]}")
	w.limited(20<<10, "check", "links.yaml").exits(2).says("GiB of memory")
	w.limited(20<<10, "check", "links.yaml", "--set", "faults=").exits(0)
}

func TestTheEstimateOfMemoryCountsTheLinks(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	w := newWorkspace(t)
	w.write("s.yaml", "{graph: {kind: complete, agents: 100}, trials: 200, task: {dim: 20}, rounds: 12, faults: [{kind: loss, probability: 0.1}]}")
	said := w.limited(512, "check", "s.yaml").exits(2).stderr.String()
	estimate, err := strconv.ParseFloat(regexp.MustCompile(`about (\S+) GiB`).FindStringSubmatch(said)[1], 64)
	testkit.NoError(t, err)

	run := w.start("run", "s.yaml", "--checkpoint-every", "1ms").exits(0)
	peak := float64(run.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / (1 << 20)
	t.Logf("estimated %.1f GiB, and the peak was %.2f", estimate, peak)
	if peak > 1.5*estimate || peak < 0.3 { // the links alone hold 0.3; how much garbage lies beside them varies
		t.Error("the estimate is too low, or the links held nothing")
	}
}

func TestEachHostIsJudgedByItsOwnShareAndLimit(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	s.write("s.yaml", "{graph: {kind: ring, agents: 50}, trials: 10000, task: {dim: 50}, rounds: 5}")
	s.broker()
	coordinator := s.limited(1024, append([]string{"coordinator", "s.yaml", "--hosts", "2"}, s.login("coordinator")...)...)
	s.start(append([]string{"agent", "--slot", "0"}, s.login("agent")...)...)
	s.limited(1024, append([]string{"agent", "--slot", "1"}, s.login("agent")...)...)
	said := coordinator.exits(3).says("host 1 (agents", "needs about 1.5 GiB", "may use 1.0").stderr.String()
	if strings.Contains(said, "host 0 (agents") {
		t.Errorf("host 0 was blamed too:\n%s", said)
	}
}
