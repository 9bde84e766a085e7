package cli

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/internal/logs"
)

func TestBarFitsItsLine(t *testing.T) {
	p := report.Progress{Round: 500_000, Rounds: 1_000_000, RoundsPerSecond: 10_000, SecondsLeft: 50, MSD: new(-38.5)}
	for columns := 3; columns < 140; columns++ {
		if text := bar(p, columns, false); utf8.RuneCountInString(text) >= columns {
			t.Errorf("in %d columns the bar is %q", columns, text)
		}
	}
	if text := bar(p, 100, false); strings.Count(text, "█") != strings.Count(text, "░") || !strings.HasSuffix(text, "ETA 51s") {
		t.Errorf("half way, the bar is %q", text)
	}
}

func TestStoryTellsAFewOfAKind(t *testing.T) {
	var s storyFilter
	counts := map[string]int{}
	for range 100 {
		for _, e := range []logs.Entry{{Role: logs.Coordinator, Event: "repair"}, {Role: logs.Agent, Event: "hosting"}} {
			if s.keeps(&e) {
				counts[e.Event]++
			}
		}
	}
	if counts["repair"] == 0 || counts["repair"] > 20 || counts["hosting"] > 0 || !s.keeps(&logs.Entry{Role: logs.Coordinator, Event: "recovery"}) {
		t.Errorf("the story told %v, or held back a recovery", counts)
	}
}
