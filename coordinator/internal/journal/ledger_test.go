package journal

import (
	"fmt"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/schedule"
)

func TestTheNewestDisruptionsAreListedFirst(t *testing.T) {
	for _, count := range []int{7, maxDisruptions + 3} {
		var timing Timing
		for round := 1; round <= count; round++ {
			timing.add(schedule.Window{Kind: Late, From: round, To: round})
		}
		lines := timing.Lines()[1:]
		for i, line := range lines[:5] {
			if want := fmt.Sprintf("rounds %d to", count-i); !strings.Contains(line, want) {
				t.Errorf("of %d, line %d is %q", count, i, line)
			}
		}
		if want := fmt.Sprintf("and %d earlier disruptions", count-5); lines[5] != want {
			t.Errorf("the last line is %q, want %q", lines[5], want)
		}
	}
}
