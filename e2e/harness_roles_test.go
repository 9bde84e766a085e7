//go:build unix

package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/psimesh/psimesh/internal/testkit"
)

// cluster is roles that are started by hand, each in an empty folder as if on a machine of its own.
type cluster struct {
	*workspace
	address string
}

func newCluster(t *testing.T) *cluster { return &cluster{newWorkspace(t), unusedAddress(t)} }

func (s *cluster) broker(flags ...string) *process {
	return s.start(append([]string{"broker", "--listen", s.address}, flags...)...)
}

func (s *cluster) login(role string) []string {
	return []string{"--nats", s.address, "--password-file", s.path("credentials", role, "password")}
}

func (s *cluster) host(slot int, flags ...string) *process {
	return newWorkspace(s.t).start(slices.Concat([]string{"agent", "--slot", strconv.Itoa(slot)}, s.login("agent"), flags)...)
}

// anyHost takes whichever slot is free.
func (s *cluster) anyHost(flags ...string) *process {
	return newWorkspace(s.t).start(slices.Concat([]string{"agent"}, s.login("agent"), flags)...)
}

func (s *cluster) observer() *process {
	return newWorkspace(s.t).start(append([]string{"observer"}, s.login("observer")...)...)
}

func (s *cluster) coordinator(args ...string) *process {
	return s.start(slices.Concat([]string{"coordinator", "--hosts=2", frequentCheckpoints}, s.login("coordinator"), args)...)
}

// connect logs in as a role, and delivers the broker's complaints.
func (s *cluster) connect(role string) (*nats.Conn, <-chan error) {
	s.t.Helper()
	complaints := make(chan error, 16)
	conn, err := nats.Connect(s.address, nats.UserInfo(role, strings.TrimSpace(s.read("credentials", role, "password"))), nats.Timeout(hangTimeout),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { complaints <- err }))
	testkit.NoError(s.t, err)
	s.t.Cleanup(conn.Close)
	return conn, complaints
}
