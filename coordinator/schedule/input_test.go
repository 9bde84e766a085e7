package schedule_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/proto/section"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func TestBadFaultsBlameTheirKey(t *testing.T) {
	for faults, want := range map[string]string{
		`{"kind":"cut"},{"kind":"crash","agents":["1","99"]}`:      `faults.1.agents.1: unknown agent "99"`,
		`{"kind":"loss","agents":["x"]}`:                           `faults.0.agents.0: unknown agent "x"`,
		`{"kind":"cut","links":[["0","4"]]}`:                       `faults.0.links.0: the graph has no link from "0" to "4"; agent "4" hears agents "2", "3", "5", "6"`,
		`{"kind":"cut","links":[["0","0"]]}`:                       `faults.0.links.0: the graph has no link`,
		`{"kind":"cut","links":[["0"]]}`:                           `faults.0.links.0: a link is a pair`,
		`{"kind":"cut","direction":"out"}`:                         `faults.0.direction: `,
		`{"kind":"crash"}`:                                         `faults.0.agents: say which agents`,
		`{"kind":"crash","count":9}`:                               `faults.0.count: cannot draw 9 agents from a graph of 8`,
		`{"kind":"crash","count":1,"agents":["1"]}`:                `faults.0.count: give agents or count`,
		`{"kind":"cut","from_round":5,"to_round":4}`:               `faults.0.to_round: the fault would end in round 4, before`,
		`{"kind":"join","count":1,"from_round":5,"to_round":9}`:    `faults.0.to_round: `,
		`{"kind":"cut"},{"kind":"cut","name":"cut"}`:               `faults.1.name: an earlier fault`,
		`{"kind":"cut","name":"=1+1"}`:                             `faults.0.name: `,
		`{"kind":"delay","rounds":1.5}`:                            `faults.0.rounds: want a whole number`,
		`{"kind":"delay"}`:                                         `faults.0.rounds: say how late`,
		`{"kind":"delay","time":"20ms"}`:                           `faults.0.time: a delay in real units needs the length of a round`,
		`{"kind":"delay","time":"2ms","jitter":"3ms"}`:             `faults.0.jitter: `,
		`{"kind":"delay","rounds":-1}`:                             `faults.0.rounds: want a whole number`,
		`{"kind":"delay","rounds":100000}`:                         `faults.0.rounds: the frames on their way would take 47.7 GiB`,
		`{"kind":"loss","probability":0.9,"burst":2}`:              `faults.0.burst: bursts of 2 rounds cannot lose a share of 0.9; use a burst of at least 9`,
		`{"kind":"loss","probability":0.2,"in_burst":0.5}`:         `faults.0.burst: `,
		`{"kind":"partition","groups":[["1"],["2","1"]]}`:          `faults.0.groups.1.1: agent "1" is in two groups`,
		`{"kind":"loss","agents":[]}`:                              `faults.0.agents: the list is empty`,
		`{"kind":"partition","groups":[[]]}`:                       `faults.0.agents: no link joins`,
		`{"kind":"time-varying","probability":0.5,"turns":2}`:      `faults.0.turns: `,
		strings.Repeat(`{"kind":"cut"},`, 1000) + `{"kind":"cut"}`: `faults: a run may have at most 1000 faults`,
	} {
		setting, _, _ := world{faults: faults, trials: 1000}.plan(t)
		_, err := schedule.New(setting)
		wantError(t, err, want)
	}
}

func TestLiveChangesThatCannotBeMadeSayWhy(t *testing.T) {
	r := world{rounds: 20, faults: `{"kind":"cut","to_round":3}`}.start(t).to(10)
	add := func(text string) error {
		_, err := r.schedule.Add(parseFaults(text)[0], 0, r.save)
		return err
	}
	remove := func(name string) error {
		_, err := r.schedule.Remove([]string{name}, r.save)
		return err
	}
	wantError(t, add(`{"kind":"cut","to_round":5}`), "would end in round 5, before it starts in round 12")
	wantError(t, add(`{"kind":"cut","from_round":21}`), "the run ends in round 20")
	wantError(t, add(`{"kind":"join","count":1}`), "those rounds are past")
	wantError(t, add(`{"kind":"crash","agents":["nobody"]}`), "unknown agent")
	wantError(t, remove("cat"), `did you mean "cut"`)
	wantError(t, remove("cut"), "already ended")
	_, err := r.schedule.Add(parseFaults(`{"kind":"cut"}`)[0], 0, func([]section.Choice[fault.Fault]) error { return errors.New("the disk is full") })
	wantError(t, err, "the disk is full")
	r.to(19)
	wantError(t, add(`{"kind":"cut"}`), "free to run to the last round")
	if n := len(r.schedule.List()); n != 1 {
		t.Errorf("refused faults left %d in the list", n)
	}
}

func TestTheLongestRunHasAnEnd(t *testing.T) {
	r := world{rounds: math.MaxInt32, faults: `{"kind":"cut","from_round":5}`}.start(t)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	if batch, err := r.schedule.Next(ctx, math.MaxInt32); err != nil || len(batch.Amendments) != 1 {
		t.Errorf("got %d amendments, %v", len(batch.Amendments), err)
	}
}
