package schedule_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/psimesh/psimesh/coordinator/schedule"
)

func TestAFaultsStartGivesItsKindAndSize(t *testing.T) {
	for keys, want := range map[string]string{
		`"kind":"loss","name":"storm","probability":0.07,"burst":20`: "storm (loss) starts on all links: 7% of the frames are lost, in bursts of 20 rounds on average",
		`"kind":"delay","rounds":1`:                                  "delay starts on all links: frames arrive 1 round late",
		`"kind":"delay","rounds":[0,3]`:                              "delay starts on all links: frames arrive 0 to 3 rounds late",
		`"kind":"delay","time":"25ms","jitter":"5ms"`:                "delay starts on all links: frames take 25ms ± 5ms",
		`"kind":"byzantine","agents":["2"],"scale":3`:                `byzantine starts on agent "2": a liar sends its estimate times -3`,
		`"kind":"drift","jump":0.5`:                                  "drift starts on the target: it jumps by 0.5",
	} {
		_, events := through(t, world{faults: "{" + keys + "}", pace: 10 * time.Millisecond}.start(t).schedule, 1)
		if !slices.ContainsFunc(events, func(e schedule.Event) bool { return e.Message == want }) {
			t.Errorf("%s gives %+v, want %q", keys, events, want)
		}
	}
}

func TestADelayWithinThePaceIsNoted(t *testing.T) {
	for keys, harmless := range map[string]bool{`"time":"8ms"`: true, `"time":"10ms"`: true, `"time":"8ms","jitter":"3ms"`: false, `"time":"11ms"`: false} {
		notes := world{faults: `{"kind":"delay",` + keys + "}", pace: 10 * time.Millisecond}.start(t).schedule.Notes()
		if strings.Contains(strings.Join(notes, ""), "delay changes nothing: a frame is late only if it takes over 10ms") != harmless {
			t.Errorf("%s gives the notes %q", keys, notes)
		}
	}
}

func TestOnlyWeightsThatAreUsedAreSaidToBeMendedOrDamped(t *testing.T) {
	const faults = `{"kind":"crash","agents":["2"],"from_round":2,"to_round":3},{"kind":"delay","rounds":1}`
	for kind, want := range map[string]int{"atc": 3, "median": 0, "admm": 0} {
		w := world{strategy: `{"kind":"` + kind + `"}`, coping: `{"damping":"always"}`, faults: faults}
		_, events := through(t, w.start(t).schedule, 5)
		events = slices.DeleteFunc(events, func(e schedule.Event) bool { return !strings.Contains(e.Message, "weight") })
		if len(events) != want {
			t.Errorf("%s gives %+v, want %d events on weights", kind, events, want)
		}
	}
}

func TestASplitIsToldWithoutWeightsToo(t *testing.T) {
	const want = "the agents that are up form 2 parts that cannot all reach one another"
	_, events := through(t, world{strategy: `{"kind":"median"}`, faults: `{"kind":"partition","agents":["0","1","2"]}`}.start(t).schedule, 1)
	if !slices.ContainsFunc(events, func(e schedule.Event) bool { return e.Message == want }) {
		t.Errorf("got %+v", events)
	}
}
