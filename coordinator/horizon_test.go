package coordinator

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/psimesh/psimesh/proto/plan"
)

func pacedEpoch(now time.Time) *epoch {
	return &epoch{Run: &Run{Job: Job{Run: plan.Run{Agents: make([]plan.Agent, 4)}}}, pacer: pacer{began: now, rateAt: now}}
}

// reach takes a report, and returns how far ahead of it the horizon then is.
func (e *epoch) reach(now time.Time, round int) int {
	e.round = round
	e.measure(now, round)
	e.horizon = e.nextHorizon(now, nil)
	return e.horizon - round
}

func TestSlowAgentsAreNeverFarFromTheHorizon(t *testing.T) {
	now := time.Now()
	e := pacedEpoch(now)
	for round := range 10 {
		if ahead := e.reach(now.Add(time.Duration(round)*time.Second), round); ahead != minLead {
			t.Fatalf("at round %d the horizon is %d rounds ahead", round, ahead)
		}
	}
}

func TestQueuedReportsDoNotThrowTheHorizonAhead(t *testing.T) {
	const perSecond = 1000
	now := time.Now()
	e := pacedEpoch(now)
	ahead := e.reach(now, 0)
	for range 5 {
		now = now.Add(time.Duration(ahead) * time.Second / perSecond)
		ahead = e.reach(now, e.horizon)
	}
	if ahead < perSecond/5 || ahead > perSecond/3 {
		t.Fatalf("the horizon is %d rounds ahead, at %d a second", ahead, perSecond)
	}
	// The coordinator stands still, and then reads two reports at once.
	now = now.Add(time.Second)
	e.reach(now, e.round+10)
	if ahead := e.reach(now.Add(time.Microsecond), e.horizon); ahead > 2*perSecond {
		t.Errorf("the horizon is %d rounds ahead, at %d a second", ahead, perSecond)
	}
}

func TestOnlyWritesThatStaySlowPutCheckpointsOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const period = 5 * time.Second
		var p pacer
		for i, write := range []struct{ took, pause time.Duration }{
			{time.Millisecond, period}, {time.Hour, period}, {time.Millisecond, period}, {time.Second, period}, {time.Second, 50 * time.Second},
		} {
			if p.checkpointed(period, write.took); time.Until(p.nextCheckpoint) != write.pause {
				t.Errorf("after write %d the pause is %v, want %v", i, time.Until(p.nextCheckpoint), write.pause)
			}
		}
	})
}
