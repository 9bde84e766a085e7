package cli

import (
	"slices"
	"strings"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/logs"
)

// storyFilter picks the lines that tell what happens to a run: the coordinator's, and
// anyone's warnings. It limits the rate of each kind of event.
type storyFilter struct {
	since  time.Time
	counts map[string]int
}

func (s *storyFilter) keeps(e *logs.Entry) bool {
	const limit, period = 8, 10 * time.Second
	// The opening block and the summary repeat some of these, a fault's start names who goes down, and the diagnosis reports a silence.
	shownElsewhere := slices.Contains([]string{dashboardEvent, "verdict", "silent", "answering", schedule.EventDown, schedule.EventUp}, e.Event) || strings.HasPrefix(e.Message, "the run is ")
	if e.Level < zapcore.WarnLevel && (e.Level < zapcore.InfoLevel || e.Role != logs.Coordinator || shownElsewhere) {
		return false
	}
	if e.Event == "" {
		return true
	}
	if time.Since(s.since) > period {
		s.since, s.counts = time.Now(), map[string]int{}
	}
	s.counts[e.Event]++
	if s.counts[e.Event] == limit {
		e.Message += "; `psimesh logs` has any more like this"
	}
	return s.counts[e.Event] <= limit
}
