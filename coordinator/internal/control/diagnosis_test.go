package control

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// cluster is a run in lockstep of three hosts, with an agent each, and an observer. It makes a round in each heartbeat.
type cluster struct {
	*Machine
	states []membership.State // the observer's, then the hosts'
	link   transport.Link
	stuck  bool
	log    *observer.ObservedLogs
}

func newCluster() *cluster {
	core, log := observer.New(zap.InfoLevel)
	run := &plan.Run{Agents: make([]plan.Agent, 3), Names: []string{"a", "b", "c"}, Observer: &plan.Observer{}}
	w := &cluster{Machine: New(Config{Plan: run, Hosts: 3, Networked: true, Log: zap.New(core)}, nil), log: log}
	epoch := &lockstep{Machine: w.Machine, reached: map[proto.Member]int{}}
	for member := proto.Observer; member < 3; member++ {
		w.states = append(w.states, membership.State{Member: member, Present: true, Joined: true, EverTaken: true, Session: 1})
		epoch.reached[member] = 0
	}
	w.epoch = epoch
	w.now = time.Unix(1e9, 0)
	w.began = w.now
	return w
}

func (w *cluster) host(slot int) *membership.State { return &w.states[slot+1] }

func (w *cluster) waits(host, on int) {
	w.host(host).Hello.Waiting = []proto.Wait{{Agent: host, For: on}}
}

// pass calls each once a heartbeat.
func (w *cluster) pass(span time.Duration, each func(*cluster)) {
	for range span / proto.HeartbeatPeriod {
		w.now = w.now.Add(proto.HeartbeatPeriod)
		each(w)
		if !w.stuck {
			w.round++
		}
		w.Members(w.states)
		w.timeRounds()
		w.Diagnose(w.now, w.link)
	}
}

func TestEachCauseIsNamedWithinFiveSeconds(t *testing.T) {
	for name, c := range map[string]struct {
		each          func(*cluster)
		cause, member string
	}{
		"a broker, though all fall silent": {func(w *cluster) {
			w.link.Down = "gone"
			w.host(0).Silence += proto.HeartbeatPeriod
		}, BrokerAway, ""},
		"a paused host, not those that wait": {func(w *cluster) {
			w.host(1).Silence += proto.HeartbeatPeriod
			w.waits(0, 1)
			w.waits(2, 0)
		}, SilentHost, "host 1"},
		"a paused observer, not the hosts that it holds": {func(w *cluster) {
			w.states[0].Silence += proto.HeartbeatPeriod
			w.host(0).Hello.HeldByObserver = true
			w.waits(1, 0)
		}, SilentObserver, "the observer"},
		"a slow observer": {func(w *cluster) {
			w.host(0).Hello.HeldByObserver = true
			w.waits(1, 0)
		}, SlowObserver, "the observer"},
		"loss on the way in, not those that resend": {func(w *cluster) {
			w.host(2).Hello.FramesLost += 2
			w.host(0).Hello.FramesResent++
			w.host(1).Hello.FramesResent++
		}, LossyLink, "host 2"},
		"loss on the way out, not those that lack frames": {func(w *cluster) {
			w.host(0).Hello.FramesLost++
			w.host(1).Hello.FramesLost++
			w.host(2).Hello.FramesResent += 2
		}, LossyLink, "host 2"},
		"loss everywhere": {func(w *cluster) {
			w.host(0).HelloGaps++
			w.host(1).HelloGaps++
		}, LossyLink, ""},
		"a slow link": {func(w *cluster) {
			w.host(1).Hello.RoundTrip = time.Second
			w.waits(0, 1)
		}, SlowLink, "host 1"},
		"the slow host at the end of a chain": {func(w *cluster) {
			w.waits(0, 1)
			w.waits(1, 2)
		}, SlowHost, "host 2"},
		"a round that never ends": {func(w *cluster) {
			w.stuck = true
			w.epoch.(*lockstep).reached = map[proto.Member]int{proto.Observer: 0, 0: w.round + 1, 1: w.round, 2: w.round + 1}
		}, SlowHost, "host 1"},
		"a host that has left": {func(w *cluster) { *w.host(0) = membership.State{EverTaken: true} }, AbsentMember, "host 0"},
	} {
		w := newCluster()
		w.pass(10*time.Second, func(*cluster) {})
		w.pass(5*time.Second, c.each)
		d := w.diagnosis
		if d == nil || d.Cause != c.cause || d.Member != c.member || !strings.HasPrefix(d.Message, c.member) {
			t.Errorf("%s: the diagnosis is %+v", name, d)
		}
		if logged := w.log.FilterField(zap.String("cause", c.cause)).Len(); logged != 1 && c.cause != AbsentMember {
			t.Errorf("%s: logged %d times", name, logged)
		}
	}
}

func TestAHealthyRunHasNoDiagnosis(t *testing.T) {
	for name, each := range map[string]func(*cluster){
		"hosts that wait for each other":      func(w *cluster) { w.waits(0, 1); w.waits(1, 0) },
		"a long round trip that harms no one": func(w *cluster) { w.host(0).Hello.RoundTrip = time.Second },
		"one burst of lost frames":            func(w *cluster) { w.host(0).Hello.FramesLost = 500 * int64(min(w.round/8, 1)) },
		"a pause":                             func(w *cluster) { w.paused, w.stuck = true, true },
		"a slow pace":                         func(w *cluster) { w.Pace, w.stuck = time.Minute, true },
	} {
		w := newCluster()
		w.pass(30*time.Second, func(w *cluster) {
			if w.diagnosis != nil {
				t.Fatalf("%s: the diagnosis is %+v", name, w.diagnosis)
			}
			each(w)
		})
	}
}

func TestRoundTimesLeaveOutPauses(t *testing.T) {
	w := newCluster()
	w.pass(2*time.Second, func(*cluster) {})
	w.pass(time.Minute, func(w *cluster) { w.paused, w.stuck = true, true })
	w.pass(time.Second, func(w *cluster) { w.paused, w.stuck = false, false; w.round += 4 })
	within, rounds := w.times.Cumulative()
	if rounds != 8+20 || within[0.025] != 0 || within[0.05] != 20 || within[0.25] != 28 || math.Abs(w.times.Total.Seconds()-3) > 1e-9 {
		t.Errorf("%d rounds took %v: %v", rounds, w.times.Total, within)
	}
}

func TestNoOneIsCalledSlowAfterAnOutage(t *testing.T) {
	for name, each := range map[string]func(*cluster){
		"a host":       func(w *cluster) { w.host(1).Silence += proto.HeartbeatPeriod; w.waits(0, 1) },
		"the observer": func(w *cluster) { w.states[0].Silence += proto.HeartbeatPeriod; w.host(0).Hello.HeldByObserver = true },
		"the broker":   func(w *cluster) { w.link.Down = "gone"; w.waits(0, 1) },
	} {
		w := newCluster()
		sound := slices.Clone(w.states)
		w.pass(4*time.Second, each)
		w.states, w.link = sound, transport.Link{}
		for range 20 {
			w.pass(proto.HeartbeatPeriod, func(*cluster) {})
			if w.diagnosis != nil {
				t.Errorf("%s is back, and the diagnosis is %+v", name, w.diagnosis)
				break
			}
		}
	}
}

func TestASilentObserverIsWaitedForOnlyOnceItHoldsAHost(t *testing.T) {
	w := newCluster()
	w.resetClock(w.now, 0)
	w.pass(3*time.Second, func(w *cluster) {
		w.states[0].Silence += proto.HeartbeatPeriod
		w.measure(w.now, w.round)
	})
	if d := w.diagnosis; d == nil || d.Cause != SilentObserver || !strings.Contains(d.Message, "the hosts go on") {
		t.Errorf("while rounds are made, the diagnosis is %+v", d)
	}
	w.pass(time.Second, func(w *cluster) { w.host(0).Hello.HeldByObserver = true })
	if d := w.diagnosis; d == nil || d.Cause != SilentObserver || !strings.Contains(d.Message, "all wait for it") {
		t.Errorf("while a host is held, the diagnosis is %+v", d)
	}
}

func TestAPauseIsNoPartOfTheTimeOfARun(t *testing.T) {
	w := newCluster()
	w.pass(2*time.Second, func(*cluster) {})
	w.pass(time.Minute, func(w *cluster) { w.paused, w.stuck = true, true })
	w.pass(time.Second, func(w *cluster) { w.paused, w.stuck = false, false })
	if running := w.now.Sub(w.began) - w.pausedFor; running != 3*time.Second {
		t.Errorf("the run took %v", running)
	}
}
