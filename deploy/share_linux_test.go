package deploy

import (
	"os"
	"runtime"
	"strconv"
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
			all++
			if attr.Policy == unix.SCHED_BATCH {
				batch++
			}
		}
	}
	return batch, all
}

func TestOnlyManyProcessesInLockstepRunAsBatchTasks(t *testing.T) {
	t.Setenv("GOMAXPROCS", "")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	ShareMachine(3)(true)
	if batch, _ := batchThreads(t); batch != 0 || runtime.GOMAXPROCS(0) != 3 {
		t.Errorf("one of 3 on 8 cores has %d cores and %d batch threads", runtime.GOMAXPROCS(0), batch)
	}

	tune := ShareMachine(100)
	for _, lockstep := range []bool{false, true, false} {
		tune(lockstep)
		batch, all := batchThreads(t)
		if lockstep && batch != all || !lockstep && batch != 0 || all == 0 || runtime.GOMAXPROCS(0) != 1 {
			t.Errorf("in lockstep %v: one of 100 has %d cores, and %d batch threads of %d", lockstep, runtime.GOMAXPROCS(0), batch, all)
		}
	}
}
