package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/testkit"
)

func TestObserverRecoversGeantWithDefaults(t *testing.T) {
	t.Parallel()
	graph := testkit.Shared(t, "data/graphs/Geant2012.graphml")
	s := newWorkspace(t).run("out", fmt.Sprintf("{graph: {file: %q}, observer: {agents: 15}}", graph))
	found := s.Tomography
	t.Logf("msd %.2f dB, theory %.2f dB; %d links, %v false, %v missed", *s.MSD, *s.Theory.MSD, found.Links, found.FalseLinks.Value, found.MissedLinks.Value)
	if !*s.Settled || *s.MSD > -30 || found.Links == 0 || found.FalseLinks.Value != 0 || found.MissedLinks.Value != 0 {
		t.Error("the run must converge, with no false and no missed link")
	}
}

const smallRun = "{rounds: 300, trials: 4, graph: {kind: erdos-renyi, agents: 20, probability: 0.3}, observer: {agents: 8, from_round: 100}}"

func TestOneDigestOnEveryTransportAndAnyNumberOfCores(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"together": nil, "in groups": {"--set=trials=27", "--set=trial_groups=3"}} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			run := func(out, flag string) string { return w.run(out, smallRun, append(flags, flag)...).Digest }
			want := run("first", "--seed=1")
			for i, where := range []string{"--transport=nats", inMemory, "--processes=3"} {
				for _, cores := range []string{"1", "2", "8"} {
					w.env = []string{"GOMAXPROCS=" + cores}
					if got := run(fmt.Sprint("run", i, "-", cores), where); got != want {
						t.Errorf("%s on %s cores: digest %s, want %s", where, cores, got, want)
					}
				}
			}
			if run("reseeded", "--seed=2") == want {
				t.Error("another seed gave the same digest")
			}
		})
	}
}

func TestEveryFrameCrossesAnOutsideServer(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.startProgram(testkit.Program(t, "nats-server"), "-a", "127.0.0.1", "-p", "-1", "-m", "-1", "--ports_file_dir", w.dir)
	var ports struct{ NATS, Monitoring []string }
	eventually(t, "the server's ports", func() bool {
		found, _ := filepath.Glob(w.path("*.ports"))
		return len(found) == 1 && json.Unmarshal([]byte(w.read(filepath.Base(found[0]))), &ports) == nil
	})
	if got, want := w.run("outside", smallRun, "--nats", ports.NATS[0]).Digest, w.run("embedded", smallRun).Digest; got != want {
		t.Errorf("digest %s, want %s", got, want)
	}

	response, err := http.Get(ports.Monitoring[0] + "/varz")
	testkit.NoError(t, err)
	defer response.Body.Close()
	var counters struct {
		In  int `json:"in_msgs"`
		Out int `json:"out_msgs"`
	}
	testkit.NoError(t, json.NewDecoder(response.Body).Decode(&counters))
	t.Logf("the server took %d messages and gave %d", counters.In, counters.Out)
	if min(counters.In, counters.Out) < 20*300 {
		t.Error("that is fewer than agents × rounds")
	}
}

func TestLongPathAndLargeFrames(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	if s := w.run("path", "graph: {kind: path, agents: 50}"); *s.MSD > -25 {
		t.Errorf("a path of 50 ends at %.1f dB", *s.MSD)
	}
	const large = "{rounds: 5, graph: {kind: ring, agents: 3}, task: {dim: 140000}, strategy: {step_size: 1e-6}}"
	s := w.run("large", large)
	if s.Messages.Bytes/s.Messages.Published <= 1<<20 || s.Digest != w.run("in-memory", large, inMemory).Digest {
		t.Errorf("frames over 1 MiB: %+v, digest %s", s.Messages, s.Digest)
	}
}

func TestLargeStepDivergesWithAdvice(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	const text = "{graph: {kind: ring, agents: 10}, strategy: {step_size: 0.9}}"
	p := w.startRun("first", text).exits(3)
	s := p.summary()
	if s.Status != result.Diverged || s.MSD != nil || s.Divergence.Round < 1 || s.Divergence.Round >= 2000 {
		t.Fatalf("status %s, %+v", s.Status, s.Divergence)
	}
	advice := fmt.Sprint(s.Divergence.StepSize)
	p.says(fmt.Sprint("round ", s.Divergence.Round), advice)
	w.run("advised", text, "--set", "strategy.step_size="+advice)
	if again := w.startRun("again", text, inMemory).exits(3).summary(); again.Digest != s.Digest {
		t.Errorf("a diverged run does not repeat: round %d, and then %d", s.Rounds, again.Rounds)
	}
	w.start("replay", "first").exits(0)
}

func TestInterruptLeavesPartialResults(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	p := w.startRun("out", "{rounds: 2000000000, graph: {kind: ring, agents: 10}}", "--checkpoint-every", "10ms")
	w.awaitCheckpoint("out")
	p.signal(os.Interrupt)
	s := p.exits(130).says("psimesh resume").summary()
	curve := w.table("out", "curves.csv")
	if s.Status != result.Interrupted || s.Rounds == 0 || curve[len(curve)-1].number("round") != float64(s.Rounds) || len(w.table("out", "estimates.csv")) != 10 {
		t.Errorf("status %s at round %d, with a curve that ends in %v", s.Status, s.Rounds, curve[len(curve)-1])
	}
	w.start("replay", "out").exits(0)
}

func TestEndlessRunCompletesWhenStopped(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	p := w.startRun("out", "{rounds: forever, pace: 1ms, graph: {kind: ring, agents: 5}}", "--checkpoint-every", "10ms")
	w.awaitCheckpoint("out")
	p.signal(os.Interrupt)
	s := p.exits(0).summary()
	if again := w.start("run", "out/scenario.yaml", "--json", "--set", "pace=0s").exits(0).summary(); s.Status != result.Completed || again.Digest != s.Digest {
		t.Errorf("%s at round %d, and its stored scenario runs to round %d", s.Status, s.Rounds, again.Rounds)
	}
}

func TestExpectationsSetTheExitCode(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	const text = "{graph: {kind: ring, agents: 5}, expect: {msd_db: {max: -20}, status: completed}}"
	w.run("met", text)
	s := w.startRun("unmet", text, "--set", "expect.msd_db.max=-90").exits(1).summary()
	if s.Expect[0].Met || !s.Expect[1].Met {
		t.Errorf("verdicts %+v", s.Expect)
	}
	w.startRun("typo", text, "--set", "expect.msd_bd.max=0").exits(2).says(`did you mean "msd_db"`)
}

func TestResultsAreNeverOverwritten(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("out/notes.txt", "mine")
	w.startRun("out", smallRun).exits(2).says("not empty")
}

func TestReplayNoticesAnotherResult(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("net.txt", "a b\nb c\nc a\nc d\n")
	w.run("out", "{rounds: 100, graph: {file: net.txt}}")
	testkit.NoError(t, os.Remove(w.path("net.txt")))
	testkit.NoError(t, os.Rename(w.path("out"), w.path("moved")))
	w.start("replay", "moved").exits(0)
	s := w.storedSummary("moved")
	w.edit("moved/summary.json", s.Digest, strings.Repeat("0", len(s.Digest)))
	w.start("replay", "moved").exits(1).says("differs", s.Digest)
	w.edit("moved/summary.json", `"architecture": "`, `"architecture": "not-`)
	w.start("replay", "moved").exits(1).says("differs, because", "on not-"+s.Architecture)
}
