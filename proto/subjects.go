package proto

import (
	"fmt"
	"regexp"
	"strconv"
)

// Subjects names the subjects of one run. They hold indices and never a user's
// text, nor a round, which would defeat the broker's subject cache.
type Subjects struct{ prefix, group string }

var runName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// NewSubjects returns the subjects under psimesh.<run>.
func NewSubjects(run string) (Subjects, error) {
	if !runName.MatchString(run) {
		return Subjects{}, fmt.Errorf("the run name %q must be 1 to 64 letters, digits, - or _", run)
	}
	return Subjects{prefix: "psimesh." + run + "."}, nil
}

// OfGroup returns the subjects on which a group of trials has its frames and wants. The first keeps the plain ones.
func (s Subjects) OfGroup(group int) Subjects {
	if group > 0 {
		s.group = "group" + strconv.Itoa(group) + "."
	}
	return s
}

// Psi carries one agent's frames.
func (s Subjects) Psi(agent int) string { return s.prefix + "psi." + s.group + strconv.Itoa(agent) }

// EveryPsi subscribes to the frames of all agents.
func (s Subjects) EveryPsi() string { return s.prefix + "psi." + s.group + "*" }

// Want asks a host to send frames again.
func (s Subjects) Want(host Member) string { return s.prefix + "want." + s.group + host.token() }

// Tap carries a host's stream of taps to the observer.
func (s Subjects) Tap(host Member) string { return s.prefix + "tap." + host.token() }

// TapReceipt carries the observer's side of that stream.
func (s Subjects) TapReceipt(host Member) string { return s.prefix + "receipt." + host.token() }

// Watch carries the taps of one Watch.
func (s Subjects) Watch(id uint64) string { return s.prefix + "watch." + strconv.FormatUint(id, 16) }

// Hello carries heartbeats. All hosts share one subject.
func (s Subjects) Hello(m Member) string {
	if m == Observer {
		return s.prefix + "hello.observer"
	}
	return s.prefix + "hello.host"
}

// Welcome carries the coordinator's answers to a member's heartbeats.
func (s Subjects) Welcome(m Member) string { return s.prefix + "welcome." + m.token() }

// Offer carries the coordinator's answers to one Spare.
func (s Subjects) Offer(instance uint64) string {
	return s.prefix + "welcome.host.spare-" + strconv.FormatUint(instance, 16)
}

// Orders carries the coordinator's stream to a member.
func (s Subjects) Orders(m Member) string { return s.prefix + "orders." + m.token() }

// Reports carries a member's stream to the coordinator.
func (s Subjects) Reports(m Member) string { return s.prefix + "reports." + m.token() }

// Command carries users' requests to a running job.
func (s Subjects) Command() string { return s.prefix + "command" }

// Reply carries the answers to one caller's requests.
func (s Subjects) Reply(id uint64) string { return s.prefix + "reply." + strconv.FormatUint(id, 16) }

// Alive is where a coordinator says now and then that it is there. It needs no right but that to reply.
func (s Subjects) Alive() string { return s.prefix + "reply.alive" }

// EveryAlive subscribes to Alive of all runs.
const EveryAlive = "psimesh.*.reply.alive"

// Ended is where a coordinator says last of all that it is done, for a broker
// that serves only this run.
func (s Subjects) Ended() string { return s.prefix + "ended" }
