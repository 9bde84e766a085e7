//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/psimesh/psimesh/internal/testkit"
)

type loggedLine struct {
	Time                             time.Time
	Level, Role, Run, Agent, Message string
	Host                             *int
	Round                            int
	Psi                              []float64
	Fresh, Stale, Missing            []string
}

// logged reads the whole lines that `logs --json` has printed so far.
func (p *process) logged() (lines []loggedLine) {
	p.t.Helper()
	for text := range strings.Lines(p.stdout.String()) {
		if strings.HasSuffix(text, "\n") {
			lines = append(lines, loggedLine{})
			testkit.NoError(p.t, json.Unmarshal([]byte(text), &lines[len(lines)-1]))
		}
	}
	return lines
}

func TestLogsOfAFinishedRun(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.start("run", "--processes", "2", w.write("s.yaml", `
rounds: 300
graph: {kind: ring, agents: 6}
groups: {east: [3..5]}
observer: {agents: 3, from_round: 1}
faults: [{kind: loss, probability: 0.5, from_round: 50, to_round: 99}, {kind: crash, agents: [4], from_round: 200}]
expect: {rounds: {min: 300}}
`)).exits(0).says("ring: 6 agents, 6 links", "round 50: loss starts", "completed after 300 rounds", "✓ rounds is 300", "dB ┤", "report.html")
	if strings.Contains(run.stderr.String(), "hosting agents") || strings.ContainsAny(run.stderr.String()+run.stdout.String(), "\x1b\r") {
		t.Errorf("a pipe gets noise or colour:\n%q", &run.stderr)
	}

	sources := map[string]bool{}
	all := w.start("logs", "--json", "-f").exits(0).logged()
	for _, line := range all {
		if sources[line.Role] = line.Run != ""; line.Host != nil {
			sources[fmt.Sprint("host ", *line.Host)] = true
		}
	}
	for _, source := range []string{"agent", "coordinator", "observer", "broker", "host 0", "host 1"} {
		if !sources[source] {
			t.Errorf("no line is from %s", source)
		}
	}
	if len(all) > 40 {
		t.Errorf("the default level has %d lines", len(all))
	}
	for flags, want := range map[string][]string{
		"--rounds 50-100 --role coordinator": {"loss starts on all links: 50% of the frames are lost", "loss has ended"},
		"--agent 4 --exclude starts":         {`agent "4" went down`},
		"--agent 3,4 --exclude starts":       {`agent "4" went down`},
		"--agent east --exclude starts":      {`agent "4" went down`},
		"--agent 0..3":                       nil,
		"--grep ^loss --tail 1":              {"loss has ended"},
		"--since 1h --grep loss.starts":      {"loss starts on all links: 50% of the frames are lost"},
		"--since 0s":                         nil,
		"--level error":                      nil,
	} {
		var got []string
		for _, line := range w.start(append([]string{"logs", "--json"}, strings.Fields(flags)...)...).exits(0).logged() {
			got = append(got, line.Message)
		}
		if !slices.Equal(got, want) {
			t.Errorf("logs %s gives %q, want %q", flags, got, want)
		}
	}
	ofHost := w.start("logs", "--json", "--host", "1", "--role", "agent").exits(0).logged()
	if len(ofHost) == 0 || slices.ContainsFunc(ofHost, func(line loggedLine) bool { return *line.Host != 1 }) {
		t.Errorf("the lines of host 1 are %+v", ofHost)
	}
	w.start("logs", "--host", "0,2").exits(2).says("no line by or about host 2")
	w.start("logs", "--agent", "3,9999").exits(2).says(`unknown agent "9999"`, "from 0 to 5")
	w.start("logs", "--role", "agnet").exits(2).says(`"agent"`)
	w.start("logs", "--trace", "4").exits(2).says("no run is going on")
	w.start("logs", "nowhere").exits(2).says("not a run folder")
	w.start("status").exits(0).says("completed after 300 rounds")
	w.start("view", "--page", "off").exits(0).says("completed, 6 agents, 300 rounds")
	w.start("check", "s.yaml").exits(0).says("contraction", "theory", "stable up to", "settling", `crash on agent "4"`)
}

func TestCtrlCEndsLogsThatWaitForStdin(t *testing.T) {
	t.Parallel()
	var printed output
	cmd := exec.CommandContext(t.Context(), binary, "logs", "-")
	cmd.Stdout = &printed
	stdin, err := cmd.StdinPipe()
	testkit.NoError(t, err)
	testkit.NoError(t, cmd.Start())
	defer time.AfterFunc(hangTimeout, func() { _ = cmd.Process.Kill() }).Stop()
	fmt.Fprintln(stdin, `{"level":"info","role":"agent","message":"piped"}`)
	eventually(t, "the first line", func() bool { return strings.Contains(printed.String(), "piped") })
	testkit.NoError(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("it ended with %v", err)
	}
}

// The delay is only reported, since a loaded machine can stretch it at will.
func TestTraceShowsWhatAnAgentHeard(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("out", fmt.Sprintf(`
rounds: forever
pace: 20ms
graph: {file: %s}
faults: [{kind: delay, rounds: 2, links: [[hub, late]]}, {kind: crash, agents: [gone]}]
`, w.write("star.csv", "from,to\nhub,near\nhub,late\nhub,gone\n")), "--processes", "2")
	run.dashboard()
	w.start("logs", "out", "--trace", "hbu").exits(2).says(`"hub"`)

	follower := w.start("logs", "out", "--trace", "hub", "--json", "--tail", "0", "--rounds", "5-")
	var delays []time.Duration
	eventually(t, "100 traced rounds", func() bool {
		for _, line := range follower.logged()[len(delays):] {
			delays = append(delays, time.Since(line.Time))
		}
		return len(delays) >= 100
	})
	slices.Sort(delays)
	t.Logf("a host's lines reached the follower after %v in the median, and %v at most", delays[len(delays)/2], slices.Max(delays))
	for _, line := range follower.logged() {
		if heard := fmt.Sprint(line.Fresh, line.Stale, line.Missing); line.Agent != "hub" || len(line.Psi) != 5 || heard != "[near] [late] [gone]" {
			t.Fatalf("a traced round is %+v", line)
		}
	}

	follower.signal(syscall.SIGKILL)
	eventually(t, "the trace to lapse", func() bool {
		round := w.status().Round
		return w.start("logs", "out", "--agent", "hub", "--rounds", fmt.Sprint(max(round-25, 0), "-")).exits(0).stdout.String() == ""
	})
	run.signal(os.Interrupt)
	run.exits(0)
}

func TestLogsAndStatusWithoutTheFolder(t *testing.T) {
	t.Parallel()
	w, elsewhere, address := newWorkspace(t), newWorkspace(t), unusedAddress(t)
	w.natsServer(address)
	remote := []string{"--nats", address, "--name", "far"}
	run := w.startRun("out", "{rounds: forever, pace: 5ms, graph: {kind: ring, agents: 4}}", remote...)
	run.dashboard()

	follower := elsewhere.start(append([]string{"logs", "--trace", "2", "--json"}, remote...)...)
	eventually(t, "traced rounds", func() bool { return len(follower.logged()) >= 50 })
	lines := follower.logged()
	for i, line := range lines[1:] {
		if line.Agent != "2" || line.Round <= lines[i].Round {
			t.Fatalf("%+v follows %+v", line, lines[i])
		}
	}
	follower.signal(os.Interrupt)
	follower.exits(0)
	elsewhere.start(append([]string{"logs", "--level", "info"}, remote...)...).exits(0).says("hosting agents", withoutToken(run.dashboard()))
	elsewhere.start(append([]string{"status"}, remote...)...).exits(0).says("host 0 is")
	run.signal(os.Interrupt)
	run.exits(0)
}

func TestAFollowerSaysThatTheRunWasKilled(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("out", endlessScenario, frequentCheckpoints)
	w.awaitProgress("out")
	follower := w.start("logs", "-f", "out")
	run.kill()
	follower.exits(3).says("was killed", "psimesh resume")
	w.start("logs", "out").exits(0)
}
