package journal

import (
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/format"
)

// Timing is the realtime object of summary.json.
type Timing struct {
	Period   string `json:"period"`
	Deadline string `json:"deadline"`
	// Kept is false if a host was too slow for the period, or hosts skipped more than
	// MaxSkippedShare of their rounds. Frames that were missed then are no fault of the network.
	Kept          bool    `json:"period_kept"`
	MissedFrames  int     `json:"missed_frames"`
	SkippedRounds int     `json:"skipped_rounds"`
	SkippedShare  float64 `json:"skipped_share"` // of all hosts' rounds
	// ChangesLate is the most rounds by which an outage, a repair or a live fault reached a host too late.
	ChangesLate int               `json:"changes_late_rounds,omitempty"`
	Hosts       []HostTiming      `json:"hosts"`
	Disruptions []schedule.Window `json:"disruptions,omitempty"`
	Unlisted    int               `json:"unlisted_disruptions,omitempty"`
}

// HostTiming counts one host's rounds.
type HostTiming struct {
	Played  int `json:"played_rounds"`
	Skipped int `json:"skipped_rounds"`
	// MissedDeadlines are the rounds that closed without a frame that an agent counted on.
	MissedDeadlines int `json:"missed_deadlines"`
}

func (t *Timing) add(disruption schedule.Window) {
	t.Kept = t.Kept && disruption.Kind != Overrun
	if len(t.Disruptions) == maxDisruptions {
		t.Disruptions = t.Disruptions[1:]
		t.Unlisted++
	}
	t.Disruptions = append(slices.Clip(t.Disruptions), disruption)
}

// Notes says what a reader of the results must know.
func (t *Timing) Notes() (notes []string) {
	if !t.Kept {
		notes = append(notes, fmt.Sprintf("The machine could not keep the period of %s: hosts skipped %d rounds, %.0f%% of all. Missed frames and outages "+
			"in those rounds come from that, and not from the network. Set a longer pace, or spread the agents over more machines.", t.Period, t.SkippedRounds, 100*t.SkippedShare))
	}
	if t.ChangesLate > 0 {
		notes = append(notes, fmt.Sprintf("Changes to the graph or the weights reached agents up to %s after the rounds that are listed for them. "+
			"The counts of frames and rounds are those of what the agents did.", format.Count(t.ChangesLate, "round")))
	}
	return notes
}

// Lines returns the timing for a terminal, with the newest disruptions first.
func (t *Timing) Lines() []string {
	const shown = 5
	lines := []string{fmt.Sprintf("a round every %s, with a deadline of %s: %d frames missed, %d rounds skipped", t.Period, t.Deadline, t.MissedFrames, t.SkippedRounds)}
	for _, w := range slices.Backward(t.Disruptions[max(len(t.Disruptions)-shown, 0):]) {
		lines = append(lines, eventOf(w).Message)
	}
	if more := len(t.Disruptions) + t.Unlisted - shown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d earlier disruptions", more))
	}
	return lines
}

// MaxSkippedShare is the share of their rounds that hosts may skip, and still keep the period.
const MaxSkippedShare = 0.1
