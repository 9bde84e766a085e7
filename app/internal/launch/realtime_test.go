package launch

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/internal/transport"
)

// These tests run on a simulated clock, so their timing is exact on any machine.

const (
	period     = 100 * time.Millisecond
	anyClock   = "rounds: 400\ntrials: 20\ngraph: {kind: regular, agents: 20, degree: 8}\nstrategy: {step_size: 0.05}\nobserver: {agents: 8, from_round: 60}\n"
	onTheClock = anyClock + "clock: realtime\npace: 100ms\n"
)

// trouble is what the network does to one role's traffic in rounds 150 to 249.
type trouble struct {
	hits  func(role string) bool // a role is "agent 0", "coordinator" and so on
	delay time.Duration          // if 0, all is lost, both ways
}

type troubledBus struct {
	transport.Bus
	delay time.Duration
	acts  func() bool
}

func (b troubledBus) Publish(subject string, data []byte) error {
	if !b.acts() {
		return b.Bus.Publish(subject, data)
	}
	data = slices.Clone(data)
	if b.delay > 0 {
		time.AfterFunc(b.delay, func() { _ = b.Bus.Publish(subject, data) })
	}
	return nil
}

func (b troubledBus) Subscribe(queue chan *transport.Message, subjects ...string) (func(), error) {
	inner, done := make(chan *transport.Message, cap(queue)), make(chan struct{})
	go func() {
		for {
			select {
			case message := <-inner:
				if (b.delay > 0 || !b.acts()) && len(queue) < cap(queue) {
					queue <- message
				}
			case <-done:
				return
			}
		}
	}()
	cancel, err := b.Bus.Subscribe(inner, subjects...)
	return func() {
		cancel()
		close(done)
	}, err
}

func (tr trouble) options() Options {
	began, hosts := time.Now(), 0
	return Options{Transport: Memory, Hosts: 5, WrapBus: func(role string, bus transport.Bus) transport.Bus {
		if role == deploy.Agent {
			role, hosts = fmt.Sprint(role, " ", hosts), hosts+1
		}
		if !tr.hits(role) {
			return bus
		}
		return troubledBus{bus, tr.delay, func() bool {
			round := 1 + time.Since(began)/period
			return round >= 150 && round < 250
		}}
	}}
}

func only(role string) func(string) bool { return func(r string) bool { return r == role } }

// replayed demands that the journal gives the run's digest and tables.
func (x *attempt) replayed(want *result.Summary) {
	x.t.Helper()
	stored, err := os.ReadFile(filepath.Join(x.dir, result.ScenarioFile))
	testkit.NoError(x.t, err)
	again := newAttempt(x.t, string(stored))
	again.replays = x.dir
	if got, _ := again.complete(Options{Transport: Memory}); got.Digest != want.Digest || *got.MSD != *want.MSD {
		x.t.Errorf("the replay has digest %s at %v dB, want %s at %v dB", got.Digest, *got.MSD, want.Digest, *want.MSD)
	}
}

func (x *attempt) events() string {
	data, err := os.ReadFile(filepath.Join(x.dir, result.EventsFile))
	testkit.NoError(x.t, err)
	return string(data)
}

func levelDB(c curve.Curve, from, to int) float64 {
	msd, _ := c.Mean(from, to)
	return curve.Decibels(msd)
}

func TestRealtimeWithoutTroubleEqualsLockstep(t *testing.T) {
	for _, faults := range []string{"", "faults: [{kind: loss, probability: 0.2}, {kind: crash, agents: [3], from_round: 100, to_round: 200}]"} {
		synctest.Test(t, func(t *testing.T) {
			lockstep, realtime := newAttempt(t, anyClock+faults), newAttempt(t, onTheClock+faults)
			want, _ := lockstep.complete(Options{Transport: Memory})
			began := time.Now()
			got, _ := realtime.complete(Options{Transport: Memory, Hosts: 3})
			if took := time.Since(began); got.Digest != want.Digest || took < 399*period || took > 410*period || got.Realtime.MissedFrames > 0 {
				t.Errorf("digest %s after %v, want %s; %+v", got.Digest, took, want.Digest, got.Realtime)
			}
			realtime.sameAs(lockstep)
			realtime.replayed(got)
		})
	}
}

func TestTheOthersGoOnWithoutAHostThatIsCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newAttempt(t, onTheClock)
		s, outcome := x.complete(trouble{hits: only("agent 2")}.options())
		before := levelDB(outcome.Curve, 100, 149)
		during := levelDB(outcome.Curve, 200, 249)
		after := levelDB(outcome.Curve, 350, 400)
		t.Logf("%.1f dB before, %.1f dB during, %.1f dB after; %+v", before, during, after, s.Realtime.Hosts)
		if !(math.Abs(during-before) < 2 && math.Abs(after-before) < 2) {
			t.Error("the error must stay within 2 dB")
		}
		for host, timing := range s.Realtime.Hosts {
			if timing.Played != 400 || host != 2 && (timing.MissedDeadlines == 0 || timing.MissedDeadlines > 8) {
				t.Errorf("host %d: %+v", host, timing)
			}
		}
		if outages := s.Faults.Faults; len(outages) != 1 || outages[0].Name != "outage-host-2-1" || outages[0].To < 250 || outages[0].To > 265 {
			t.Errorf("outages %+v", outages)
		}
		if found := s.Tomography; found.FalseLinks.Value > 0 || found.MissedLinks.Value > 0 || !strings.Contains(x.events(), `"repair"`) {
			t.Errorf("tomography %+v, events:\n%s", found.Scores, x.events())
		}
		x.replayed(s)
	})
}

func TestAgentsLearnWhileTheCoordinatorOrObserverIsAway(t *testing.T) {
	for _, role := range []string{deploy.Coordinator, deploy.Observer} {
		synctest.Test(t, func(t *testing.T) {
			want, _ := newAttempt(t, anyClock).complete(Options{Transport: Memory})
			got, _ := newAttempt(t, onTheClock).complete(trouble{hits: only(role)}.options())
			if got.Digest != want.Digest || got.Faults != nil || got.Tomography.FalseLinks.Value > 0 || got.Tomography.Links == 0 {
				t.Errorf("without the %s: digest %s, want %s; %+v, %+v", role, got.Digest, want.Digest, got.Faults, got.Tomography.Scores)
			}
			if missedTaps := got.Tomography.Samples < want.Tomography.Samples; missedTaps != (role == deploy.Observer) {
				t.Errorf("without the %s: %d samples of %d", role, got.Tomography.Samples, want.Tomography.Samples)
			}
		})
	}
}

func TestLateFramesAreADisruptionAndNoOutage(t *testing.T) {
	for name, tr := range map[string]trouble{
		"the broker is away": {hits: func(string) bool { return true }},
		"one host is slow":   {hits: only("agent 1"), delay: period * 3 / 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				x := newAttempt(t, onTheClock)
				s, outcome := x.complete(tr.options())
				d := s.Realtime.Disruptions
				if len(d) != 1 || d[0].Kind != "late" || d[0].From != 150 || d[0].To != 249 || !s.Realtime.Kept || !strings.Contains(x.events(), `"late"`) {
					t.Errorf("%+v, events:\n%s", s.Realtime, x.events())
				}
				if before, after := levelDB(outcome.Curve, 100, 149), levelDB(outcome.Curve, 350, 400); !(math.Abs(after-before) < 2) {
					t.Errorf("%.1f dB before, and %.1f dB after", before, after)
				}
				x.replayed(s)
			})
		})
	}
}

func TestAPeriodThatCannotBeKeptIsReportedAsThat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newAttempt(t, onTheClock)
		s, _ := x.complete(Options{Transport: Memory, Hosts: 2, WrapBus: intercept(func(bus transport.Bus, subject string, data []byte) error {
			if h, ok := frameHeader(subject, data); ok && h.Agent == 19 {
				time.Sleep(period * 5 / 2) // the work of a round, on the simulated clock
			}
			return bus.Publish(subject, data)
		})})
		d := s.Realtime.Disruptions
		if s.Realtime.Kept || len(d) != 1 || d[0].Kind != "overrun" || !strings.Contains(d[0].Where, "host 1") ||
			!strings.Contains(strings.Join(s.Notes, " "), "could not keep the period") {
			t.Errorf("%+v, notes %q, events:\n%s", s.Realtime, s.Notes, x.events())
		}
		// Its frames are hardly ever on time, so the others do without it, and without it alone.
		for _, outage := range s.Faults.Faults {
			if !strings.HasPrefix(outage.Name, "outage-host-1-") {
				t.Errorf("an outage of a host that keeps the period: %v", outage.Window)
			}
		}
		x.replayed(s)
	})
}

func TestRealtimeIsResumedFromATornJournal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newAttempt(t, onTheClock)
		ctx, cancel := context.WithTimeout(t.Context(), 200*period)
		defer cancel()
		if s, _ := x.run(ctx, trouble{hits: only("agent 2")}.options()); s.Status != result.Interrupted || s.Rounds < 200 || s.Rounds > 210 {
			t.Fatalf("the first part is %s at round %d", s.Status, s.Rounds)
		}
		path := filepath.Join(x.dir, result.JournalFile)
		info, err := os.Stat(path)
		testkit.NoError(t, err)
		testkit.NoError(t, os.Truncate(path, info.Size()-10))
		stored, err := os.ReadFile(filepath.Join(x.dir, result.ScenarioFile))
		testkit.NoError(t, err)

		x.text = string(stored)
		s, outcome := x.complete(Options{Transport: Memory, Hosts: 2})
		if worst := levelDB(outcome.Curve, 190, 260); s.Rounds != 400 || worst > *s.MSD+3 || s.Faults.Faults[0].To == 0 {
			t.Errorf("%d rounds; %.1f dB around the break and %.1f dB at the end; %+v", s.Rounds, worst, *s.MSD, s.Faults.Faults)
		}
		x.replayed(s)
	})
}
