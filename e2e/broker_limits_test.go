//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// accountLimit is announced only after the handshake.
const accountLimit = `accounts { mine { users: [{user: me, password: pw}], limits: {max_payload: 64KB} } }`

// wideScenario has frames, reports, checkpoints and a list of agents that are all over 64 KiB.
const wideScenario = "{rounds: %s, trials: 30, graph: {kind: ring, agents: 4}, task: {kind: lms, dim: 400}, strategy: {step_size: 0.001}}"

func TestARunKeepsToAnAccountsLimit(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	url := "--nats=nats://me:pw@" + w.configuredServer(accountLimit)
	for i, scenario := range []string{"{rounds: 200, trials: 20, graph: {kind: ring, agents: 100}}", fmt.Sprintf(wideScenario, "20")} {
		if got, want := w.run(fmt.Sprint("limited", i), scenario, url), w.run(fmt.Sprint("plain", i), scenario); got.Digest != want.Digest {
			t.Errorf("%s has the digest %s under the limit, and %s without", scenario, got.Digest, want.Digest)
		}
	}

	// A line for each exchange soon makes the log outgrow a message.
	w.startRun("long", "{rounds: forever, pace: 2ms, graph: {kind: ring, agents: 3}}", url, "--name=long")
	w.awaitCheckpoint("long")
	newWorkspace(t).start("logs", url, "--name=long", "--trace=0,1")
	eventually(t, "a long log", func() bool { return len(w.readIfThere("long", "logs.jsonl")) > 65<<10 })
	logs := newWorkspace(t).start("logs", url, "--name=long", "--json", "--level=debug").exits(0).stdout.String()
	if len(logs) < 65<<10 || !strings.HasPrefix(w.read("long", "logs.jsonl"), logs[:1000]) {
		t.Errorf("logs prints %d bytes", len(logs))
	}
}

func TestARunMovesToANodeWithALowerLimit(t *testing.T) {
	t.Parallel()
	w, address := newWorkspace(t), unusedAddress(t)
	generous := w.natsServer(address)
	run := w.startRun("out", fmt.Sprintf(wideScenario, "forever, pace: 10ms"), "--nats", address, "--processes=2", frequentCheckpoints)
	w.awaitProgress("out")
	generous.kill()
	w.natsServer(address, "-c", w.write("low.conf", "max_payload: 16KB"))
	w.awaitProgress("out")
	run.finish()
	if e := w.ending("out"); e.Recoveries != 0 {
		t.Errorf("the run ended as %+v", e)
	}
	w.start("replay", "out").exits(0)
}

func TestARefusedRightFailsTheRunByName(t *testing.T) {
	t.Parallel()
	address := newWorkspace(t).configuredServer(`authorization { users: [
		{user: elsewhere, password: pw, permissions: {publish: ["other.>"], subscribe: ["other.>", "_INBOX.>"]}}
		{user: mute, password: pw, permissions: {publish: {deny: ["psimesh.*.psi.>"]}}}
		{user: deaf, password: pw, permissions: {subscribe: {deny: ["psimesh.*.psi.>"]}}}
	] }`)
	for _, c := range []struct{ user, words, flag string }{
		{"elsewhere", "the right to subscribe to psimesh.a.hello.", "--seed=1"},
		{"mute", "the right to publish to psimesh.a.psi.", "--seed=1"},
		{"mute", "the right to publish to psimesh.a.psi.", "--processes=2"},
		{"deaf", "the right to subscribe to psimesh.a.psi.", "--processes=2"},
	} {
		w, quickest := newWorkspace(t), hangTimeout
		for try := 0; try < 3 && quickest > 5*time.Second; try++ {
			out, began := fmt.Sprint("out", try), time.Now()
			run := w.startRun(out, "{graph: {kind: ring, agents: 6}}", "--nats=nats://"+c.user+":pw@"+address, "--name=a", c.flag).exits(3).says(c.words)
			w.start("status", out).exits(0).says(c.words)
			quickest = min(quickest, time.Since(began))
			if lines := strings.Count(run.stderr.String(), "\n"); lines > 25 {
				t.Errorf("%d lines were printed:\n%s", lines, &run.stderr)
			}
		}
		if t.Logf("%s, %s: named after %.1f s", c.user, c.flag, quickest.Seconds()); quickest > 5*time.Second {
			t.Errorf("%s was refused for %v before status said so", c.user, quickest)
		}
	}
	for _, command := range []string{"agent", "status"} {
		p := newWorkspace(t).start(command, "--nats=nats://elsewhere:pw@"+address)
		if p.wait() == 0 {
			t.Errorf("%s exits with 0", command)
		}
		p.says("refuses this user the right to subscribe")
	}
}

func TestALimitOnSubscriptionsFailsTheRunByName(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.startRun("out", "{graph: {kind: ring, agents: 60}}", "--nats", w.configuredServer("max_subscriptions: 20"), "--processes=2").exits(3).says("max_subscriptions")
}

func TestALimitOnConnectionsIsNamedInTheSummary(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.startRun("out", "{graph: {kind: ring, agents: 6}}", "--nats", w.configuredServer("max_connections: 2"), "--processes=3").exits(3)
	if summary := w.read("out", "summary.json"); !strings.Contains(summary, "maximum connections exceeded") {
		t.Errorf("the summary does not name the limit: %s", summary)
	}
}

func TestAChangedPasswordIsReadAgain(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	broker := s.broker().awaitStderr("listening")
	copied := s.path(s.write("copy", s.read("credentials", "agent", "password")))
	s.anyHost()
	host := s.anyHost("--password-file", copied)
	s.observer()
	coordinator := s.coordinator(s.write("s.yaml", endlessScenario), "--out=out")
	s.awaitProgress("out")
	broker.kill()
	s.write("credentials/agent/password", "another\n")
	s.broker()
	host.awaitStderr("no longer accepts this credential")
	s.write("copy", "another\n")
	s.awaitProgress("out")
	coordinator.finish()
	if warnings := strings.Count(host.stderr.String(), "trying on"); warnings != 1 {
		t.Errorf("the host has warned %d times", warnings)
	}
	s.sameAsInOneProcess("out")
}

// Each frame takes longer over this link than the broker waits for a write, and than a client waits for a ping.
func TestLargeFramesCrossASlowLink(t *testing.T) {
	t.Parallel()
	const scenario = "{rounds: 1, trials: 500, trial_groups: 1, graph: {kind: path, agents: 2}, task: {kind: lms, dim: 2000}, strategy: {step_size: 0.0001}}"
	w := newWorkspace(t)
	address := w.configuredServer(`write_deadline: "2s"`)
	link := newFaultyProxy(t, address)
	link.bytesPerSecond.Store(10_000_000 / 8)
	for range 2 {
		w.start("agent", "--nats", link.address)
	}
	got := w.start("coordinator", w.write("s.yaml", scenario), "--hosts=2", "--json", "--nats", address).exits(0).summary()
	if want := w.run("plain", scenario); got.Digest != want.Digest {
		t.Errorf("the digest is %s, want %s", got.Digest, want.Digest)
	}
	t.Logf("%d frames were resent", got.Messages.Resent)
}
