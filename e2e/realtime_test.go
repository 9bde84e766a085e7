//go:build unix

package e2e

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/examples"
)

// levelBefore is the error in dB over the 30 rounds before one.
func levelBefore(curve []row, round int) float64 {
	sum := 0.0
	for _, point := range curve[round-31 : round-1] {
		sum += point.number("msd")
	}
	return 10 * math.Log10(sum/30)
}

func TestContainersGoOnWithoutTheDeadAndReplay(t *testing.T) {
	const settling = 80
	s := newStack(t, currentCompose)
	field, _ := examples.Text("field")
	s.up(field, "--hosts=8")
	inside := func(args ...string) *process {
		return s.startProgram("docker", append([]string{"exec", s.container("coordinator"), "psimesh"}, args...)...)
	}
	names, rounds := []string{"at first"}, []int{awaitRounds(t, inside, settling)}
	for _, step := range []struct {
		name, service, event string
		do                   func(string)
	}{
		{"killed", "host-1", "away since", s.kill}, {"started again", "host-1", "back", s.restart},
		{"paused", "host-2", "away since", s.pause}, {"unpaused", "host-2", "back", s.unpause},
		{"cut off", "host-3", "away since", s.disconnect}, {"joined again", "host-3", "back", s.reconnect},
	} {
		slot, _ := strconv.Atoi(strings.TrimPrefix(step.service, "host-"))
		phrase := fmt.Sprintf(`\"%d\") is %s`, 5*slot+4, step.event)
		before := strings.Count(s.readIfThere(latest, "events.jsonl"), phrase)
		step.do(step.service)
		s.awaitEvents(latest, phrase, before+1)
		names, rounds = append(names, step.service+" "+step.name), append(rounds, awaitRounds(t, inside, settling))
	}
	s.kill("host-4") // the run also ends, and replays, with a host that is still dead
	awaitRounds(t, inside, 10)
	s.interrupt()
	s.ends("coordinator")

	curve, summary := s.table(latest, "curves.csv"), s.storedSummary(latest)
	for i, name := range names {
		level, first := levelBefore(curve, rounds[i]), levelBefore(curve, rounds[0])
		if t.Logf("%s: %.2f dB", name, level); !(math.Abs(level-first) < 2) {
			t.Errorf("%s: that is not within 2 dB of %.2f", name, first)
		}
	}
	t.Logf("hosts %+v\n%s", summary.Realtime.Hosts, strings.Join(summary.Realtime.Lines(), "\n"))
	if summary.Faults == nil || len(summary.Faults.Faults) < 4 {
		t.Errorf("the four outages are not among the faults: %+v", summary.Faults)
	}
	s.start("replay", latest).exits(0)
}

func TestContainersWithAGenerousPeriodEqualLockstep(t *testing.T) {
	const text = "rounds: 4\ntrials: 3\ngraph: {kind: ring, agents: 6}\n"
	s := newStack(t, currentCompose)
	s.up(text+"clock: realtime\npace: 3s", "--hosts=2")
	s.ends("coordinator")
	if want := s.run("lockstep", text); s.storedSummary(latest).Digest != want.Digest || s.read(latest, "estimates.csv") != s.read("lockstep", "estimates.csv") {
		t.Errorf("the estimates differ from those of lockstep: %+v", s.storedSummary(latest).Realtime)
	}
}

const fastRealtimeScenario = "{clock: realtime, pace: 5ms, rounds: forever, trials: 4, graph: {kind: regular, agents: 12, degree: 6}, observer: {agents: 6}, strategy: {step_size: 0.05}}"

// At this pace a journal is several rounds behind its host's frames, so each kill loses a tail that others have used.
func TestKilledHostsLoseTheirJournalsTailsAndStillReplay(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	p := w.startRun("out", fastRealtimeScenario, "--processes=3", "--checkpoint-every=50ms")
	ask := func(args ...string) *process { return w.start(append(args, "--run=out")...) }
	for _, victims := range [][]string{{"host 0"}, {"host 1", "host 2"}, {"the observer"}, {"host 0", "host 1", "host 2"}} {
		awaitRounds(t, ask, 100)
		for _, member := range victims {
			w.killChild("out", member)
		}
	}
	awaitRounds(t, ask, 100)
	ask("fault", "add", "{kind: loss, probability: 0.3}").exits(0)
	awaitRounds(t, ask, 100)
	p.signal(syscall.SIGKILL)
	p.wait()

	p = w.start("resume", "out", "--json")
	awaitRounds(t, ask, 100)
	p.signal(os.Interrupt)
	s := p.exits(0).summary()
	if again := w.start("replay", "out", "--json").exits(0).summary(); again.Digest != s.Digest || again.Messages.Dropped == 0 {
		t.Errorf("digest %s, want %s; %+v", again.Digest, s.Digest, again.Messages)
	}
	data := []byte(w.read("out", "journal.bin"))
	data[len(data)/2]++
	w.write("out/journal.bin", string(data))
	w.start("replay", "out").exits(3).says("journal", "damaged")
}

func TestAnImpossiblePeriodIsBlamedOnTheMachine(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	s := w.run("out", "{clock: realtime, pace: 2us, rounds: 1000000, graph: {kind: ring, agents: 30}}")
	if s.Realtime.Kept || s.Faults != nil || !slices.ContainsFunc(s.Realtime.Disruptions, func(d schedule.Window) bool { return d.Kind == "overrun" }) {
		t.Errorf("%+v, faults %+v", s.Realtime, s.Faults)
	}
	w.start("replay", "out").exits(0)
	w.startRun("unpaced", "{clock: realtime, graph: {kind: ring, agents: 3}}").exits(2).says("pace")
}
