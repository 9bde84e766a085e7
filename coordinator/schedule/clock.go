package schedule

import (
	"math"
	"time"

	"github.com/psimesh/psimesh/proto/plan"
)

// Clock places a run's rounds in time. Every time in a scenario becomes a round through it.
type Clock interface {
	// Start returns when a round begins. Round 1 begins at 0.
	Start(round int) time.Duration
	// Round returns the first round that begins at t or later, or plan.Forever if there is none.
	Round(t time.Duration) int
}

// never is later than any time.
const never = time.Duration(math.MaxInt64)

// Paced is the Clock of rounds that all have this length.
type Paced time.Duration

// Start implements Clock.
func (p Paced) Start(round int) time.Duration {
	return multiplyCapped(int64(round-1), time.Duration(p))
}

// Round implements Clock.
func (p Paced) Round(t time.Duration) int {
	switch {
	case t <= 0:
		return 1
	case t == never:
		return plan.Forever
	}
	return int(min((t-1)/time.Duration(p), plan.Forever-2)) + 2
}

// inRounds lets lengths in rounds be treated as times.
const inRounds = Paced(1)

// addCapped adds lengths that are not negative, and stops at never.
func addCapped(a, b time.Duration) time.Duration { return a + min(b, never-a) }

// multiplyCapped is like addCapped, for a product.
func multiplyCapped(n int64, d time.Duration) time.Duration {
	if d > 0 && n > int64(never/d) {
		return never
	}
	return time.Duration(n) * d
}
