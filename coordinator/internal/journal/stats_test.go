package journal

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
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

func TestARoundOfSeveralExchangesMissesItsDeadlineOnce(t *testing.T) {
	stats := NewStats(&plan.Run{Agents: make([]plan.Agent, 1), Program: plan.Program{Trials: 1}}, proto.Clock{Period: time.Second})
	for _, at := range []plan.Exchange{{Round: 1}, {Round: 1, Step: 1}, {Round: 2}, {Round: 2, Step: 1}} {
		stats.Add(&proto.Batch{Journal: proto.Journal{Entries: []proto.Entry{{Exchange: at, Missed: 3}}}})
	}
	if timing := stats.Timing(); timing.Hosts[0] != (HostTiming{Played: 2, MissedDeadlines: 2}) || timing.MissedFrames != 12 {
		t.Errorf("got %+v", timing)
	}
}
