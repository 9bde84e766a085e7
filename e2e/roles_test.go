//go:build unix

package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto"
)

func TestRolesStartInAnyOrder(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	early := s.host(0).awaitStderr("waiting for the password file")
	coordinator := s.coordinator(s.write("s.yaml", clusterScenario), "--out=out").awaitStderr("waiting for the password file")
	s.broker().awaitStderr("listening").kill()
	observer := s.observer().awaitStderr("waiting for the broker at nats://" + s.address)
	broker := s.broker("--until=default")
	eventually(t, "host 1 to be missed twice", func() bool { return strings.Count(coordinator.stderr.String(), "host 1") >= 2 })
	late := s.host(1)

	coordinator.exits(0)
	for _, role := range []*process{early, late, observer} {
		role.exits(0).says("the run has ended as completed")
	}
	late.says("hosting agents")
	if said := broker.exits(0).stderr.String(); strings.Contains(said, "Plaintext") {
		t.Errorf("the broker says:\n%s", said)
	}
	s.sameAsInOneProcess("out")
}

func TestEachRoleSurvivesAKill(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	s.write("s.yaml", endlessScenario)
	starts := []func() *process{
		func() *process { return s.anyHost() },
		func() *process { return s.observer() },
		func() *process { return s.broker() },
		func() *process { return s.coordinator("s.yaml", "--out=out") },
	}
	steady := s.anyHost()
	roles := []*process{starts[0](), starts[1](), starts[2](), starts[3]()}
	for i, start := range starts {
		s.awaitProgress("out")
		roles[i].kill()
		roles[i] = start()
	}
	s.awaitProgress("out")
	roles[3].finish()
	steady.exits(0).says("lost the broker", "reconnected")
	if got := s.ending("out").Recoveries; got != 2 {
		t.Errorf("%d recoveries, want those of the host and the observer", got)
	}
	s.sameAsInOneProcess("out")
}

func TestAHostThatNeverReturnsEndsTheRun(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	s.broker()
	stays, goes, _ := s.host(0), s.host(1), s.observer()
	coordinator := s.coordinator(s.write("s.yaml", slowScenario), "--out=out", "--host-timeout=6s")
	s.awaitProgress("out")
	goes.kill()
	const cause = `host 1 (agents "5" to "8") has been away for more than 6s`
	coordinator.exits(3).says(cause)
	stays.exits(0).says(cause)
	if e := s.ending("out"); e.Status != "failed" || e.Rounds < roundAfterFaults || len(s.table("out", "curves.csv")) < roundAfterFaults {
		t.Errorf("the results so far are missing: %+v", e)
	}
	s.removePace("out")
	s.start("resume", "out").exits(0)
	s.sameAsInOneProcess("out")
}

func TestABadScenarioEndsTheOtherRoles(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	roles := []*process{s.host(0), s.host(1), s.observer()}
	broker := s.broker("--until=default")
	s.coordinator(s.write("s.yaml", "graph: {kind: rign}"), "--linger=2m").exits(2).says("rign")
	for _, role := range roles {
		role.exits(0).says("the run has ended as failed", "rign")
	}
	broker.exits(0)
}

func TestABadFlagUnderComposeEndsTheOtherRoles(t *testing.T) {
	t.Parallel()
	for flag, cause := range map[string]string{"--host-timeout=60": "missing unit", "--host-timeout=1s": "at least 2s", "--quick": "unknown flag"} {
		s := newCluster(t)
		roles := []*process{s.host(0), s.host(1), s.observer()}
		broker := s.broker("--until=default")
		s.env = []string{"PSIMESH_IN_COMPOSE=1", "NATS_URL=" + s.address}
		// As in the compose file, the way to the broker comes after the flag that fails.
		s.start("coordinator", flag, "--hosts=2", "--linger=2m", "--password-file="+s.path("credentials", "coordinator", "password")).exits(2).says(cause)
		for _, role := range roles {
			role.exits(0).says("the run has ended as failed", cause)
		}
		broker.exits(0)
	}
}

func TestStrangersAreRefusedByName(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	s.broker()
	first, _, _ := s.host(0), s.host(1), s.observer()
	coordinator := s.coordinator(s.write("s.yaml", endlessScenario), "--out=out")
	s.awaitProgress("out")

	rival := s.coordinator("s.yaml", "--out=rival")
	s.host(0).exits(3).says("is second in its slot", "process "+strconv.Itoa(first.cmd.Process.Pid))
	s.host(2).exits(3).says("host 2", "has no slot")
	s.broker().exits(2).says("address already in use")

	conn, _ := s.connect("agent")
	welcomes, err := conn.SubscribeSync("psimesh.default.welcome.host.1")
	testkit.NoError(t, err)
	hello, err := json.Marshal(proto.Hello{Version: proto.Version + 1, Member: 1, Instance: 7, Process: "newer, process 1"})
	testkit.NoError(t, err)
	testkit.NoError(t, conn.Publish("psimesh.default.hello.host", hello))
	var welcome proto.Welcome
	for welcome.Instance != 7 {
		message, err := welcomes.NextMsg(hangTimeout)
		testkit.NoError(t, err)
		testkit.NoError(t, json.Unmarshal(message.Data, &welcome))
	}
	if !strings.Contains(welcome.Refusal, "host 1 (newer, process 1) speaks protocol version") {
		t.Errorf("a host of another version is told %+v", welcome)
	}

	rival.exits(3).says("another coordinator of the same name", "--name")
	s.awaitProgress("out")
	coordinator.finish()
	s.sameAsInOneProcess("out")
}

func TestOurBrokerEnforcesTheRoles(t *testing.T) {
	t.Parallel()
	s := newCluster(t)
	s.broker()
	roles := []*process{s.host(0), s.host(1), s.observer()}
	coordinator := s.coordinator(s.write("s.yaml", endlessScenario), "--out=out")
	s.awaitProgress("out")

	if _, err := nats.Connect(s.address, nats.Timeout(hangTimeout)); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("a client with no credential gets %v", err)
	}
	s.start("observer", "--nats", s.address).exits(3).says("Authorization Violation", "--password-file")

	// An agent's credential awaitStderr every agent, so there is something to be kept from the observer.
	agent, _ := s.connect("agent")
	observer, complaints := s.connect("observer")
	overheard := make(chan *nats.Msg, 1024)
	forbidden := []string{"psimesh.default.psi.*", "psimesh.default.orders.host.0", "psimesh.default.reports.host.0", "psimesh.default.watch.*", "psimesh.>", ">"}
	for index := range 9 {
		forbidden = append(forbidden, "psimesh.default.psi."+strconv.Itoa(index))
	}
	for _, subject := range forbidden {
		_, err := observer.ChanSubscribe(subject, overheard)
		testkit.NoError(t, err)
		select {
		case err := <-complaints:
			if !errors.Is(err, nats.ErrPermissionViolation) {
				t.Errorf("subscribing to %s: %v", subject, err)
			}
		case message := <-overheard:
			t.Fatalf("the observer reads %s", message.Subject)
		}
	}
	for conn, subject := range map[*nats.Conn]string{agent: "psimesh.default.psi.*", observer: "psimesh.default.tap.>"} {
		allowed, err := conn.SubscribeSync(subject)
		testkit.NoError(t, err)
		_, err = allowed.NextMsg(hangTimeout)
		testkit.NoError(t, errors.Join(err, allowed.Unsubscribe()))
	}
	if len(overheard) > 0 {
		t.Errorf("the observer reads %s", (<-overheard).Subject)
	}

	// An operator needs no folder, and on the coordinator's machine no flags.
	newWorkspace(t).start(append([]string{"fault", "ls"}, s.login("operator")...)...).exits(0).says("loss")
	s.start("fault", "ls", "--run=out").exits(0).says("loss")
	pasted := s.write("pasted.txt", "\ufeff"+strings.TrimSpace(s.read("credentials", "operator", "password"))+" \r\n")
	s.start("status", "--nats", s.address, "--password-file", pasted).exits(0)

	for _, role := range []string{"coordinator", "agent", "observer", "operator"} {
		if info, err := os.Stat(s.path("credentials", role, "password")); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the password of %s: %v, %v", role, info, err)
		}
		s.keepsSecret(strings.TrimSpace(s.read("credentials", role, "password")), "out", append(roles, coordinator)...)
	}
}
