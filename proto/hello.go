package proto

import "time"

const (
	// HeartbeatPeriod is how often a member says Hello.
	HeartbeatPeriod = 250 * time.Millisecond
	// TakeoverBeats is how many heartbeats a process must have missed before
	// another may take its place. Silence alone never ends a membership.
	TakeoverBeats = 4
)

// Hello is a member's heartbeat. Like Welcome it travels as JSON, so that any
// two versions can tell each other apart.
type Hello struct {
	Version  int    `json:"version"`
	Member   Member `json:"member"`
	Instance uint64 `json:"instance"`         // drawn anew by each process
	Process  string `json:"process"`          // its machine and id, for people
	Session  uint64 `json:"session"`          // the one that it is in, or 0
	Served   bool   `json:"served,omitempty"` // that session's coordinator still answers
	// Build says which release it is, and how its CPU rounds.
	Build       string `json:"build"`
	MemoryBytes int64  `json:"memory_bytes,omitempty"` // what it may use
	Leaving     bool   `json:"leaving,omitempty"`
	Waiting     []Wait `json:"waiting,omitempty"` // a few of its stuck agents
	// Beat counts this process's heartbeats, so that a lost one shows.
	Beat    int    `json:"beat,omitempty"`
	Failure string `json:"failure,omitempty"` // a right or a limit of the broker that it cannot do without
	// HeldByObserver says that a host waits for the observer to take its taps.
	HeldByObserver bool `json:"held_by_observer,omitempty"`
	Traffic
}

// Traffic is what a member's process has seen of the bus since it started.
type Traffic struct {
	RoundTrip     time.Duration `json:"round_trip,omitempty"` // to the broker, lately
	Reconnects    int64         `json:"reconnects,omitempty"`
	SentBytes     int64         `json:"sent_bytes,omitempty"`
	ReceivedBytes int64         `json:"received_bytes,omitempty"`
	FramesLost    int64         `json:"frames_lost,omitempty"`   // on their way to it, and asked for again
	FramesResent  int64         `json:"frames_resent,omitempty"` // by it
	WelcomeGaps   int64         `json:"welcome_gaps,omitempty"`  // runs of the coordinator's answers that never came
}

// Wait says that an agent lacks a neighbour's frame.
type Wait struct {
	Agent int `json:"agent"`
	For   int `json:"for"`
	Round int `json:"round"`
}

// Welcome answers a Hello with a session, a refusal or the ending. A Spare may get a slot.
type Welcome struct {
	Instance uint64  `json:"instance"`
	Session  uint64  `json:"session,omitempty"`
	Beat     int     `json:"beat,omitempty"` // counts those of the session
	Slot     *Member `json:"slot,omitempty"`
	Refusal  string  `json:"refusal,omitempty"`
	Ending   *Ending `json:"ending,omitempty"`
}

// Ending tells members that the coordinator is done, and how it went.
type Ending struct {
	Status  string `json:"status"`
	Message string `json:"message,omitempty"`
}
