package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/testkit"
)

// liveFault runs a fault command against the run in the folder live, and reads its answer.
func liveFault[T any](w *workspace, args ...string) (answer T) {
	w.t.Helper()
	p := w.start(append([]string{"fault", "--run", "live", "--json"}, args...)...).exits(0)
	testkit.NoError(w.t, json.Unmarshal([]byte(p.stdout.String()), &answer))
	return answer
}

const faultEndless = "graph: {kind: ring, agents: 8}\nrounds: forever\ntrials: 2\npace: 1ms\n"

func TestFaultCommandsSpeakTheScenariosWords(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.start("fault", "ls", "--run", w.dir).exits(2).says("no run")
	w.startRun("live", faultEndless+"faults: [{kind: noise, variance: 0.001, name: hum}]")
	w.awaitLiveRound(1)
	fault := func(args ...string) *process { return w.start(append([]string{"fault", "--run", "live"}, args...)...) }

	fault("add", "loss", "probability=0.3", "agents=1,2").exits(0).says("loss on 6 link directions, from round")
	fault("add", "{kind: loss, probability: 0.1, from_round: 1900000000}").exits(0).says("loss-2 on all links, from round 1900000000")
	if crash := liveFault[schedule.Window](w, "add", "kind: crash, agents: [3]", "--for", "5"); crash.To != crash.From+4 {
		t.Errorf("a crash of 5 rounds has %+v", crash)
	}
	fault("add", "crash", "agents=99").exits(2).says(`unknown agent "99"`)
	fault("add", "los").exits(2).says(`did you mean "loss"`)
	fault("add", "loss", "0.3").exits(2).says("KEY=VALUE")
	fault("rm", "hum", "nothing").exits(2).says(`unknown fault "nothing"`)
	fault("rm").exits(2).says("--all")
	fault("ls").exits(0).says("hum     active", "loss-2  pending", "probability: 0.3")

	ended := liveFault[[]schedule.Window](w, "rm", "--all")
	w.awaitLiveRound(ended[0].To + 10)
	var states []string
	for _, f := range liveFault[struct {
		Faults []struct{ Name, State string }
	}](w, "ls").Faults {
		states = append(states, f.Name+" "+f.State)
	}
	if got, want := strings.Join(states, ", "), "hum ended, loss ended, loss-2 disabled, crash ended"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestALiveFaultSurvivesAKillAndReplays(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	flags := []string{"--processes", "2", "--checkpoint-every", "100ms"}
	run := w.startRun("live", faultEndless, flags...)
	w.awaitCheckpoint("live")
	liveFault[schedule.Window](w, "add", "loss", "probability=0.3", "burst=4")
	liveFault[schedule.Window](w, "add", "crash", "agents=3", "--for", "30")
	w.killChild("live", "host 1")
	delay := liveFault[schedule.Window](w, "add", "delay", "rounds=[0,2]")
	w.awaitLiveRound(delay.From + 40)

	// The coordinator dies too, straight after the last change.
	liveFault[[]schedule.Window](w, "rm", "loss")
	jump := liveFault[schedule.Window](w, "add", "drift", "jump=1")
	run.signal(os.Kill)
	run.wait()
	run = w.start(append([]string{"resume", "live", "--json"}, flags...)...)
	w.awaitLiveRound(jump.From + 20)
	run.signal(os.Interrupt)
	s := run.exits(0).summary()

	if f := s.Faults.Faults; len(f) != 4 || f[0].Dropped == 0 || f[0].To == 0 || f[1].RoundsOut != 30 || f[2].Delayed == 0 {
		t.Errorf("the run measured %q", s.Faults.Lines())
	}
	if again := w.start("replay", "live", "--json", inMemory).exits(0).summary(); again.Digest != s.Digest || !reflect.DeepEqual(again.Faults, s.Faults) {
		t.Errorf("the replay has the digest %s and %q; the run had %s and %q", again.Digest, again.Faults.Lines(), s.Digest, s.Faults.Lines())
	}
	if clean := w.run("clean", faultEndless, "--set", fmt.Sprint("rounds=", s.Rounds), "--set", "pace=0s"); clean.Digest == s.Digest {
		t.Error("the faults left no trace in the digest")
	}
}

func TestALiveFaultMovesTheRoundsOfLaterOnesButNotTheirTimes(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("live", "graph: {kind: ring, agents: 4}\nrounds: forever\nnetwork: {compute: 10ms}", "--processes", "2")
	w.awaitLiveRound(1)
	w.start("pause", "--run", "live").exits(0)
	marker := liveFault[schedule.Window](w, "add", "noise", "variance=0", "--for", "1")
	later := liveFault[schedule.Window](w, "add", "cut", "agents=1", fmt.Sprintf("from=%dms", 10*(marker.From+999)), "for=1s")
	slow := liveFault[schedule.Window](w, "add", "compute", "factor=5", fmt.Sprintf("from_round=%d", marker.From+500), "--for", "2s")
	if later.From != marker.From+1000 || slow.To != slow.From+39 {
		t.Errorf("after %v came %v, and %v", marker, later, slow)
	}
	run.kill()
	run = w.start("resume", "live")
	w.awaitLiveRound(later.To + 10)
	run.finish()
	// Two seconds now hold 40 rounds, and not 200.
	s := w.storedSummary("live")
	if cut := s.Faults.Faults[1]; cut.From != later.From-160 || cut.Dropped != 400 || strings.Contains(strings.Join(s.Notes, " "), "dry run") {
		t.Errorf("%v became %q, with the notes %q", later, s.Faults.Lines(), s.Notes)
	}
	w.start("replay", "live", inMemory).exits(0)
}
