package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

// liveRound asks a running job how far it is. It is 0 until the job answers.
func liveRound(command func(args ...string) *process) int {
	var list struct{ Round int }
	if p := command("fault", "ls", "--json"); p.wait() == 0 {
		_ = json.Unmarshal([]byte(p.stdout.String()), &list) // 0 is as good an answer
	}
	return list.Round
}

// runStatus is what `status --json` prints of a run that is going on.
type runStatus struct {
	Status          string
	Round           int
	RoundsPerSecond float64 `json:"rounds_per_second"`
	Waits           []wait  `json:"waiting"`
	Diagnosis       struct{ Cause, Member, Message string }
	Members         []struct {
		Health, Process string
	}
}

type wait struct{ Agent, For, Host string }

// tryStatus is zero until the job answers.
func (w *workspace) tryStatus(args ...string) (s runStatus) {
	if p := w.start(append([]string{"status", "--json"}, args...)...); p.wait() == 0 {
		testkit.NoError(w.t, json.Unmarshal([]byte(p.stdout.String()), &s))
	}
	return s
}

// awaitLiveRound waits until the run in the folder live answers, and has passed a round.
func (w *workspace) awaitLiveRound(round int) {
	w.t.Helper()
	ask := func(args ...string) *process { return w.start(append(args, "--run=live")...) }
	eventually(w.t, fmt.Sprint("round ", round), func() bool { return liveRound(ask) >= round })
}

// awaitRounds lets a running job go on for so many rounds, and returns the round reached.
func awaitRounds(t *testing.T, command func(args ...string) *process, rounds int) int {
	t.Helper()
	from, now := liveRound(command), 0
	eventually(t, fmt.Sprintf("%d rounds after round %d", rounds, from), func() bool {
		now = liveRound(command)
		return now >= from+rounds
	})
	return now
}

// status asks the run in the folder out.
func (w *workspace) status() (status runStatus) {
	w.t.Helper()
	testkit.NoError(w.t, json.Unmarshal([]byte(w.start("status", "--run", "out", "--json").exits(0).stdout.String()), &status))
	return status
}
