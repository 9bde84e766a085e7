package result

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/psimesh/psimesh/coordinator/internal/journal"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/proto"
)

// Format is the version of the run folder's layout.
const Format = proto.Format

// Summary is summary.json. A value that does not apply is left out.
type Summary struct {
	Format   int    `json:"format"`
	Status   string `json:"status,omitempty"`
	Error    string `json:"error,omitempty"` // why the run failed or diverged
	Digest   string `json:"digest,omitempty"`
	Scenario string `json:"scenario,omitempty"`
	Folder   string `json:"-"`
	Seed     uint64 `json:"seed"`
	// Endless marks a run of rounds: forever that was completed by stopping it. It can be resumed.
	Endless bool `json:"endless,omitempty"`
	Origin

	Agents          int     `json:"agents"`
	Links           int     `json:"links"`
	Rounds          int     `json:"rounds"`
	Trials          int     `json:"trials"`
	RoundsPerSecond float64 `json:"rounds_per_second,omitempty"`
	// SimulatedSeconds is the length of a run on the simulated clock.
	SimulatedSeconds float64  `json:"simulated_seconds,omitempty"`
	Contraction      *float64 `json:"contraction,omitempty"` // ‖A − P_U‖₂, where agents combine with A

	// The errors are means over the last fifth of the rounds.
	MSD       *float64 `json:"msd_db,omitempty"`
	MSDTarget *float64 `json:"msd_target_db,omitempty"`
	// MeasuredAgents is over how many agents they are, on average, if not over all.
	MeasuredAgents *float64           `json:"measured_agents,omitempty"`
	Settled        *bool              `json:"settled,omitempty"`
	Trend          curve.Trend        `json:"trend,omitempty"`
	Theory         Theory             `json:"theory,omitzero"`
	Evaluation     map[string]float64 `json:"evaluation,omitempty"`
	Goal           *Goal              `json:"goal,omitempty"`
	Divergence     *Divergence        `json:"divergence,omitempty"`

	Messages   *Messages        `json:"messages,omitempty"`
	Recoveries *int             `json:"recoveries,omitempty"`
	Tomography *score.Report    `json:"tomography,omitempty"`
	Faults     *schedule.Report `json:"faults,omitempty"`
	Realtime   *journal.Timing  `json:"realtime,omitempty"`

	Replay *Replay   `json:"replay,omitempty"`
	Expect []Verdict `json:"expect,omitempty"`
	Notes  []string  `json:"notes,omitempty"`
}

// Timing is how a run on the wall clock kept its time.
type Timing = journal.Timing

// Theory is what the plan should do without faults.
type Theory struct {
	MSD          *float64 `json:"msd_db,omitempty"`
	MSDTarget    *float64 `json:"msd_target_db,omitempty"`
	Method       string   `json:"method,omitempty"`
	StableStep   float64  `json:"stable_step_size,omitempty"`
	SettleRounds int      `json:"settle_rounds,omitempty"`
	// Round is known only to a preview.
	Round *planner.RoundTime `json:"round,omitempty"`
}

// Divergence says where a run blew up.
type Divergence struct {
	Round int `json:"round"`
	// StepSize would be stable. It is left out where the step size is not the cause.
	StepSize float64 `json:"stable_step_size,omitempty"`
}

// Replay compares a replay with the run that it repeats.
type Replay struct {
	Digest  string `json:"original_digest"`
	Matches bool   `json:"matches"`
	Cause   string `json:"cause,omitempty"` // of a difference, where one is known
}

// Messages counts frames. All follow from the scenario but the last two, which
// are the transport's own troubles, which change no result.
type Messages struct {
	Published int64 `json:"published"`
	Delivered int64 `json:"delivered"` // counted for each neighbour
	Dropped   int64 `json:"dropped"`   // by faults, as a mean over trials
	Bytes     int64 `json:"bytes"`     // as the broker got them: all trials, with headers
	// LinkBytes is one trial's payload, once for each link in use. Format 1 lacks it.
	LinkBytes *int64 `json:"link_bytes,omitempty"`
	// Late frames missed their deadline, and asynchronous messages found a link full, on the network of the scenario.
	Late       int64 `json:"late,omitempty"`
	Resent     int64 `json:"resent"`
	Overflowed int64 `json:"overflowed"`
}

// Final reports whether the run has nothing left to resume.
func (s *Summary) Final() bool { return s.Status == Completed || s.Status == Diverged }

// ReadSummary reads the summary of the run folder dir.
func ReadSummary(dir string) (*Summary, error) {
	path := filepath.Join(dir, SummaryFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := &Summary{Folder: dir}
	if err := json.Unmarshal(data, s); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := checkFormat(path, s.Format); err != nil {
		return nil, err
	}
	return s, nil
}
