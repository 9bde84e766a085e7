//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/psimesh/psimesh/internal/testkit"
)

// trouble is something that can hold a run up, and what must then be said.
type trouble struct {
	name          string
	begin, end    func()
	cause, member string
	words         string
	figures       []string // further queries that must have a result
}

// diagnosed demands that status name a trouble within 5 s. A loaded machine may itself stand
// still for seconds, so it has three tries. It calls meanwhile while the trouble lasts.
func (s *cluster) diagnosed(x trouble, meanwhile func()) {
	s.t.Helper()
	const limit, tries = 5 * time.Second, 3
	for range tries {
		eventually(s.t, "a sound run before "+x.name, func() bool {
			status := s.tryStatus("out")
			return status.Status == "running" && status.Diagnosis.Cause == ""
		})
		x.begin()
		began := time.Now()
		var status runStatus
		eventually(s.t, "status to name "+x.name, func() bool {
			status = s.tryStatus("out")
			return status.Diagnosis.Cause == x.cause && status.Diagnosis.Member == x.member
		})
		took := time.Since(began)
		s.t.Logf("%s, after %.1f s: %s", x.name, took.Seconds(), status.Diagnosis.Message)
		if !strings.Contains(status.Diagnosis.Message, x.words) {
			s.t.Errorf("%s is put as %q", x.name, status.Diagnosis.Message)
		}
		meanwhile()
		x.end()
		if took <= limit {
			return
		}
	}
	s.t.Errorf("status never named %s within %v", x.name, limit)
}

func signalling(p **process, signal os.Signal) func() { return func() { (*p).signal(signal) } }

func TestStatusDashboardLogsAndMetricsNameTheSameCause(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	s.lifetime = 2 * hangTimeout
	jobs := map[string]string{}
	health := func(job string) string {
		if jobs[job] == "" {
			jobs[job] = unusedAddress(t)
		}
		return "--health=" + jobs[job]
	}
	link := newFaultyProxy(t, s.address)
	broker := s.broker(health("broker"))
	s.host(0, health("host0"))
	host := s.host(1, health("host1"), "--nats", link.address)
	observer := s.start(slices.Concat([]string{"observer", health("observer")}, s.login("observer"))...)
	coordinator := s.coordinator(s.write("s.yaml", strings.Replace(endlessScenario, "4ms", "10ms", 1)), "--out=out", health("coordinator"), "--host-timeout=3m")
	state, err := url.Parse(coordinator.dashboard())
	testkit.NoError(t, err)
	state.Path = "/state"
	figures := s.scrape(jobs)
	figures.shows(`count(up == 1) == 5`, `count(psimesh_broker_connected == 1) == 4`, `count(psimesh_sent_bytes_total > 0) == 5`, `psimesh_broker_clients >= 4`,
		`histogram_quantile(0.5, psimesh_round_seconds_bucket) > 0.001`, `count(psimesh_member_staleness_rounds) == 2`)

	answers := func(job, path string, want int) {
		t.Helper()
		if code, text := fetch(t, "GET", "http://"+jobs[job]+path, ""); code != want {
			t.Errorf("%s of %s answers %d: %s", path, job, code, text)
		}
	}
	answers("broker", "/readyz", http.StatusOK)
	s.start("health", jobs["host0"]).exits(0)

	for _, x := range []trouble{
		{
			"a dead broker", func() { broker.kill() }, func() { broker = s.broker(health("broker")) }, "broker", "", "the broker at nats://" + s.address,
			[]string{`count(psimesh_broker_connected == 0) == 4`, `up{job="broker"} == 0`, `absent(psimesh_member_up)`},
		},
		{"a paused broker", signalling(&broker, syscall.SIGSTOP), signalling(&broker, syscall.SIGCONT), "broker", "", "the broker at nats://" + s.address, nil},
		{
			"a paused host", signalling(&host, syscall.SIGSTOP), signalling(&host, syscall.SIGCONT), "silent-host", "host 1", "paused",
			[]string{`psimesh_member_up{member="host 1"} == 0`, `psimesh_member_up{member="host 0"} == 1`},
		},
		{
			"a paused observer", signalling(&observer, syscall.SIGSTOP), signalling(&observer, syscall.SIGCONT), "silent-observer", "the observer", "paused",
			[]string{`psimesh_member_silent_seconds{member="the observer"} > 1`},
		},
		{
			"a lossy host", func() { link.lossIn.Store(30) }, func() { link.lossIn.Store(0) }, "lossy-link", "host 1", "were resent",
			[]string{`psimesh_frames_lost_total{job="host1"} > 3`, `psimesh_member_frames_lost_total{member="host 1"} > 3`},
		},
	} {
		logged := strings.Count(s.read("out", "logs.jsonl"), `"event":"trouble","cause":"`+x.cause)
		s.diagnosed(x, func() {
			figures.shows(append(x.figures, fmt.Sprintf(`psimesh_trouble{cause=%q,member=%q}`, x.cause, x.member), `psimesh_healthy == 0`)...)
			s.start("status", "out").exits(0).says("cause", x.words)
			eventually(t, "the page and the log to name "+x.name, func() bool {
				_, page := fetch(t, "GET", state.String(), "")
				return strings.Contains(page, x.words) && strings.Count(s.read("out", "logs.jsonl"), `"event":"trouble","cause":"`+x.cause) > logged
			})
			if x.name == "a dead broker" {
				answers("host0", "/healthz", http.StatusOK)
				answers("host0", "/readyz", http.StatusServiceUnavailable)
				s.start("health", jobs["coordinator"]).exits(1).says(x.words)
				newWorkspace(t).start(append([]string{"status"}, s.login("operator")...)...).exits(2).says(s.address, "the broker is down")
			}
		})
		// The log tells of a trouble's end before it tells of one of the same kind again.
		eventually(t, "the end of "+x.name+" in the log", func() bool {
			log := s.read("out", "logs.jsonl")
			return x.cause != "broker" || strings.LastIndex(log, `"trouble-over"`) > strings.LastIndex(log, `"event":"trouble"`)
		})
	}
	coordinator.finish()
	s.sameAsInOneProcess("out")
}

func TestPoorLinksAreNamed(t *testing.T) {
	t.Parallel()
	for name, x := range map[string]struct {
		spoil func(*faultyProxy)
		cause string
	}{
		"loss on the way out": {func(l *faultyProxy) { l.lossOut.Store(30) }, "lossy-link"},
		"a long round trip":   {func(l *faultyProxy) { l.delay.Store(int64(300 * time.Millisecond)) }, "slow-link"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newCluster(t)
			link := newFaultyProxy(t, s.address)
			s.broker()
			s.host(0)
			s.host(1, "--nats", link.address)
			s.coordinator(s.write("s.yaml", "{rounds: forever, pace: 10ms, graph: {kind: ring, agents: 6}}"), "--out=out")
			s.awaitCheckpoint("out")
			x.spoil(link)
			eventually(t, "status to name host 1", func() bool {
				d := s.tryStatus("out").Diagnosis
				return d.Cause == x.cause && d.Member == "host 1"
			})
		})
	}
}

func TestASlowHostIsNamed(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	s.broker()
	s.host(0)
	slow := s.host(1)
	s.coordinator(s.write("s.yaml", "{rounds: forever, pace: 2ms, graph: {kind: ring, agents: 6}}"), "--out=out")
	s.awaitCheckpoint("out")
	// As under a tight CPU quota, it runs for a moment in each tenth of a second.
	go func() {
		for t.Context().Err() == nil {
			_ = slow.cmd.Process.Signal(syscall.SIGSTOP)
			time.Sleep(100 * time.Millisecond)
			_ = slow.cmd.Process.Signal(syscall.SIGCONT)
			time.Sleep(2 * time.Millisecond)
		}
	}()
	eventually(t, "status to name host 1", func() bool {
		d := s.tryStatus("out").Diagnosis
		return d.Cause == "slow-host" && d.Member == "host 1"
	})
}

func TestADeadBrokerIsBlamedForTheFailure(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	broker := s.broker()
	s.anyHost()
	s.anyHost()
	coordinator := s.coordinator(s.write("s.yaml", "{rounds: forever, pace: 10ms, graph: {kind: ring, agents: 4}}"), "--out=out", "--host-timeout=6s")
	s.awaitCheckpoint("out")
	broker.kill()
	coordinator.exits(3).says("the run failed: the broker at nats://" + s.address)
}

func TestAHostThatIsDownOnTheWallClockHoldsNoOneUp(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	s.broker()
	s.host(0)
	goes := s.host(1)
	s.coordinator(s.write("s.yaml", "{clock: realtime, rounds: forever, pace: 20ms, graph: {kind: ring, agents: 6}}"), "--out=out")
	eventually(t, "the run to begin", func() bool { return s.tryStatus("out").Round > 10 })
	goes.kill()
	eventually(t, "status to say that the run goes on without host 1", func() bool {
		status := s.tryStatus("out")
		return status.Status == "running" && status.Diagnosis.Member == "host 1" && strings.Contains(status.Diagnosis.Message, "the others go on")
	})
}

func TestARunThatIsNotThereIsMissedAtOnce(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	s.broker()
	coordinator := s.coordinator(s.write("s.yaml", "{graph: {kind: ring, agents: 4}}"), "--out=out", "--name=real").awaitStderr("waiting for host 0")
	operator := func(args ...string) *process { return newWorkspace(t).start(append(args, s.login("operator")...)...) }
	quickest := hangTimeout
	for try := 0; try < 3 && quickest > 3*time.Second; try++ {
		began := time.Now()
		operator("status", "--name=typo").exits(2).says(`no run named "typo"`, "these do: real")
		quickest = min(quickest, time.Since(began))
	}
	if quickest > 3*time.Second {
		t.Errorf("the answer took %v", quickest)
	}
	operator("status", "--name=real").exits(0).says("host 0 (agents", "has not joined yet")
	coordinator.kill()
	operator("fault", "add", "loss", "probability=0.1", "--name=real").exits(2).says(`no run named "real"`, "no other does")
}

func TestStatusSaysWhoWaitsForWhom(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("out", "{rounds: forever, pace: 2ms, graph: {kind: path, agents: 4}, faults: [{kind: loss, probability: 0.1}]}", "--processes", "2")
	run.dashboard()
	var status runStatus
	eventually(t, "the run to start", func() bool { status = w.status(); return status.Status == "running" && status.Round > 0 })

	var pid int
	process := status.Members[1].Process
	_, err := fmt.Sscanf(process[strings.LastIndexByte(process, ' '):], "%d", &pid)
	testkit.NoError(t, err)
	testkit.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
	defer syscall.Kill(pid, syscall.SIGCONT) //nolint:errcheck // it has gone, unless the test failed
	eventually(t, "the run to be stuck", func() bool {
		status = w.status()
		return status.Members[1].Health == "silent" && status.RoundsPerSecond == 0 &&
			slices.ContainsFunc(status.Waits, func(w wait) bool { return w.Agent == "1" && w.For == "2" && w.Host == "host 1" })
	})
	w.start("status", "out").exits(0).says("is waiting", "host 1 is silent", "loss on all links")
	testkit.NoError(t, syscall.Kill(pid, syscall.SIGCONT))
	eventually(t, "the run to go on", func() bool { return w.status().Round > status.Round+100 })

	run.signal(syscall.SIGKILL)
	run.wait()
	w.start("status", "out").exits(3).says("psimesh resume out")
}
