//go:build unix

package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// hasRuns demands so many run folders under runs/.
func (w *workspace) hasRuns(want int) {
	w.t.Helper()
	if found, _ := filepath.Glob(w.path("runs", "*", "2???????-*")); len(found) != want {
		w.t.Fatalf("the runs are %q, want %d", found, want)
	}
}

func TestACoordinatorFinishesItsOwnRunAndNeverRepeatsIt(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	broker := s.broker()
	members := []*process{s.anyHost(), s.anyHost(), s.observer()}
	s.write("s.yaml", endlessScenario)
	first := s.coordinator("s.yaml")
	s.awaitProgress(latest)
	s.coordinator("s.yaml").exits(2).says("another coordinator has this run")
	first.kill()

	// A supervisor's SIGTERM ends nothing but that process.
	evicted := s.coordinator("s.yaml").awaitStderr("takes it up")
	s.awaitProgress(latest)
	evicted.signal(syscall.SIGTERM)
	evicted.exits(130)
	last := s.coordinator("s.yaml").awaitStderr("takes it up")
	s.awaitProgress(latest)
	s.start("stop").exits(0).says("is stopped")
	last.exits(0)
	for _, member := range members {
		member.exits(0).says("the run has ended as completed")
	}
	s.sameAsInOneProcess(latest)

	summary := s.read(latest, "summary.json")
	late := s.anyHost().awaitStderr("waiting for the coordinator")
	s.coordinator("s.yaml").exits(0).says("has finished its run", s.ending(latest).Digest[:8])
	late.exits(0).says("the run has ended as completed")
	s.hasRuns(1)
	if s.read(latest, "summary.json") != summary {
		t.Error("the finished run was written again")
	}

	// Another seed is another run.
	s.anyHost()
	s.anyHost()
	s.observer()
	s.coordinator("s.yaml", "--seed=6", "--set=rounds=30").exits(0)
	s.hasRuns(2)
	broker.kill()
}

func TestACoordinatorKnowsItsComparisonAndItsFiles(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	s.broker()
	s.write("s.yaml", "{rounds: 20, graph: {file: net.edges}, sweep: {seed: [1, 2]}}")
	for _, step := range []struct {
		edges string
		runs  int
	}{{"a b\n", 1}, {"a b\n", 1}, {"a b\nb c\n", 2}} {
		s.write("net.edges", step.edges)
		hosts := []*process{s.anyHost(), s.anyHost(), s.observer()}
		s.coordinator("s.yaml", "--linger=1m").exits(0)
		for _, host := range hosts {
			host.exits(0)
		}
		s.hasRuns(step.runs)
	}
}

func TestASpareTakesOverFromAPausedHost(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	s.broker()
	hosts := []*process{s.anyHost(), s.anyHost()}
	s.observer()
	coordinator := s.coordinator(s.write("s.yaml", endlessScenario), "--out=out")
	s.awaitProgress("out")
	spare := s.anyHost().awaitStderr("waiting as a spare")
	s.start("status", "out").exits(0).says("1 spare host")

	hosts[0].signal(syscall.SIGSTOP)
	spare.awaitStderr("hosting agents")
	hosts[0].signal(syscall.SIGCONT)
	hosts[0].awaitStderr("gave up the slot").awaitStderr("was replaced while it was silent")
	s.awaitProgress("out")
	coordinator.finish()
	for _, host := range append(hosts, spare) {
		host.exits(0).says("the run has ended as completed")
	}
	s.sameAsInOneProcess("out")
}

func TestPauseContinueAndStop(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("out", endlessScenario, frequentCheckpoints)
	w.awaitProgress("out")
	w.start("pause", "out").exits(0).says("is paused")
	w.awaitEvents("out", "paused at round", 1)
	w.start("status", "out").exits(0).says("is paused")
	w.start("continue", "out").exits(0)
	w.awaitProgress("out")
	w.start("stop", "out").exits(0)
	stopped := w.ending("out")
	run.exits(0)
	w.start("stop", "out").exits(2).says("no run is going on")

	resumed := w.start("resume", "out", frequentCheckpoints)
	w.awaitProgress("out")
	w.start("pause", "out").exits(0)
	w.start("stop", "out").exits(0)
	resumed.exits(0)
	if e := w.ending("out"); stopped.Status != "completed" || e.Rounds <= stopped.Rounds {
		t.Errorf("the run was stopped as %+v, and after going on as %+v", stopped, e)
	}
	w.sameAsInOneProcess("out")
}

func TestAResumedRunIsTheLatest(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	first := w.start("run", w.write("first.yaml", endlessScenario), frequentCheckpoints)
	w.awaitProgress("runs/latest")
	dir, err := filepath.EvalSymlinks(w.path("runs", "latest"))
	if err != nil {
		t.Fatal(err)
	}
	w.start("stop").exits(0)
	first.exits(0)
	w.start("run", w.write("second.yaml", "{rounds: 10, graph: {kind: ring, agents: 4}}")).exits(0)
	w.start("stop").exits(2).says("no run is going on", "--out")

	resumed := w.start("resume", dir, frequentCheckpoints)
	eventually(t, "runs/latest to lead to the resumed run", func() bool {
		latest, _ := filepath.EvalSymlinks(w.path("runs", "latest"))
		return latest == dir
	})
	w.awaitProgress("runs/latest")
	w.start("stop").exits(0)
	resumed.exits(0)
}

func TestAStoppedRunOnTheWallClockGoesOn(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("out", "{clock: realtime, pace: 20ms, rounds: forever, graph: {kind: ring, agents: 4}}")
	rounds := 0
	for range 2 {
		eventually(t, "more rounds", func() bool { return w.tryStatus("out").Round > rounds+5 })
		w.start("pause", "out").exits(2).says("cannot be paused")
		w.start("stop", "out").exits(0)
		rounds = run.exits(0).summary().Rounds
		w.start("replay", "out").exits(0)
		run = w.start("resume", "out", "--json")
	}
}

func TestAStopIsNoCrashToASupervisor(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	broker := s.broker("--until=default")
	roles := []*process{s.anyHost(), s.anyHost(), s.observer(), broker, s.coordinator(s.write("s.yaml", slowScenario), "--out=out")}
	s.awaitCheckpoint("out")
	newWorkspace(t).start(append([]string{"stop"}, s.login("operator")...)...).exits(0).says("is stopping")
	for _, role := range roles {
		role.exits(0)
	}
	if e := s.ending("out"); e.Status != "interrupted" || e.Rounds != s.savedRound("out") {
		t.Errorf("ended as %+v, with a checkpoint at round %d", e, s.savedRound("out"))
	}
}

func TestEveryRoleLogsJSON(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	const asJSON = "--log-format=json"
	s.env = []string{"PSIMESH_LOG_FORMAT=json"}
	s.write("s.yaml", clusterScenario+"expect: {msd_db: {max: -300}}\n")
	roles := map[string][]*process{
		"broker":      {s.broker("--until=default")},
		"agent":       {s.anyHost(asJSON), s.anyHost(asJSON)},
		"observer":    {s.start(append([]string{"observer"}, s.login("observer")...)...)},
		"coordinator": {s.coordinator("s.yaml", "--out=out").exits(1).says("token=", `"digest":`, `"level":"error"`)},
	}
	for role, processes := range roles {
		for _, p := range processes {
			p.wait()
			var writers []string
			for line := range strings.Lines(p.stderr.String() + p.stdout.String()) {
				var entry struct{ Role string }
				if err := json.Unmarshal([]byte(line), &entry); err != nil {
					t.Errorf("the %s prints %q", role, line)
				}
				writers = append(writers, entry.Role)
			}
			if !slices.Contains(writers, role) {
				t.Errorf("the %s has logged nothing", role)
			}
		}
	}
	s.start("agent", "--log-format=jsno").exits(2).says("jsno", "json")
}
