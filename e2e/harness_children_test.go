package e2e

import (
	"encoding/json"
	"os"
	"strings"

	"github.com/psimesh/psimesh/internal/testkit"
)

// children returns the ids of the processes that the run in out has started for
// a member, such as "host 1" or "the observer", the oldest first. With no member
// it returns those of all.
func (w *workspace) children(out, member string) (pids []int) {
	for line := range strings.Lines(w.readIfThere(out, "logs.jsonl")) {
		var entry struct {
			Message, Member string
			PID             int
		}
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Message == "started a process" && (member == "" || entry.Member == member) {
			pids = append(pids, entry.PID)
		}
	}
	return pids
}

// child waits until a member has a process, and returns the latest.
func (w *workspace) child(out, member string) *os.Process {
	w.t.Helper()
	var pids []int
	eventually(w.t, "a process for "+member, func() bool {
		pids = w.children(out, member)
		return len(pids) > 0
	})
	child, err := os.FindProcess(pids[len(pids)-1])
	testkit.NoError(w.t, err)
	return child
}

// killChild is kill -9 for a member of a run with --processes. It returns once
// the launcher has started another. The run must last that long: give it a pace.
func (w *workspace) killChild(out, member string) {
	w.t.Helper()
	victim := w.child(out, member)
	testkit.NoError(w.t, victim.Kill())
	eventually(w.t, "another process for "+member, func() bool {
		pids := w.children(out, member)
		return pids[len(pids)-1] != victim.Pid
	})
}
