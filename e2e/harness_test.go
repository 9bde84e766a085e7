// Package e2e tests the built binary, as users run it.
package e2e

import (
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"
)

// hangTimeout bounds every wait. Only a hang reaches it.
const hangTimeout = 3 * time.Minute

// binary is the psimesh under test.
var binary string

// inMemory makes a run cheaper, and changes none of its results.
const inMemory = "--transport=memory"

func TestMain(m *testing.M) {
	// Most tests wait for other processes, so more run at once than there are cores. The flag -parallel overrules this.
	if err := flag.Set("test.parallel", strconv.Itoa(3*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	os.Exit(func() int {
		dir, err := os.MkdirTemp("", "psimesh-e2e-")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir) //nolint:errcheck // scratch
		binary = filepath.Join(dir, "psimesh")
		if out, err := exec.Command("go", "build", "-ldflags=-w", "-o", binary, "../cmd/psimesh").CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "building psimesh: %v\n%s", err, out)
			return 1
		}
		return m.Run()
	}())
}

// heavySlots limits the browsers and container stacks that run at once, since each keeps about a core busy.
var heavySlots = make(chan struct{}, runtime.GOMAXPROCS(0))

// takeHeavySlot waits for a slot, and holds it until the test ends.
func takeHeavySlot(t testing.TB) {
	heavySlots <- struct{}{}
	t.Cleanup(func() { <-heavySlots })
}

// eventually waits for a condition that nothing announces.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(hangTimeout)
	for {
		began := time.Now()
		if holds() {
			return
		}
		if began.After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		// A costly check, such as one that starts a process, must not take a core from what it waits for.
		time.Sleep(min(10*time.Millisecond+5*time.Since(began), 300*time.Millisecond))
	}
}

func within(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	t.Logf("%s: %.4g, against %.4g", what, got, want)
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.4g, want %.4g ± %g", what, got, want, tolerance)
	}
}
