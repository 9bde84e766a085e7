//go:build !race

// The race detector links C, and so leaves ShareMachine without a way to reach all threads.

package launcher

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func batchThreads(t *testing.T) (batch, all int) {
	t.Helper()
	threads, err := os.ReadDir("/proc/self/task")
	if err != nil {
		t.Fatal(err)
	}
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		if attr, err := unix.SchedGetAttr(id, 0); err == nil { // it may have ended
			if all++; attr.Policy == unix.SCHED_BATCH {
				batch++
			}
		}
	}
	return batch, all
}

func TestOnlyACrowdRunsAsBatchTasks(t *testing.T) {
	t.Setenv("GOMAXPROCS", "")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	before, _ := batchThreads(t)
	ShareMachine(3)
	if batch, _ := batchThreads(t); batch != before || runtime.GOMAXPROCS(0) != 3 {
		t.Errorf("one of 3 on 8 cores has %d cores and %d batch threads", runtime.GOMAXPROCS(0), batch)
	}

	var slack strings.Builder
	child := exec.Command("cat", "/proc/self/timerslack_ns")
	child.Stdout = &slack
	if err := startInCrowd(child); err != nil || child.Wait() != nil || slack.String() != "4000000\n" {
		t.Errorf("a crowded child has the slack %q, with error %v", &slack, err)
	}

	ShareMachine(100)
	if batch, all := batchThreads(t); batch != all || all == 0 || runtime.GOMAXPROCS(0) != 1 {
		t.Errorf("one of 100 has %d cores, and %d batch threads of %d", runtime.GOMAXPROCS(0), batch, all)
	}
}
