package control

import (
	"testing"
	"time"
)

// reach takes a report, and returns how far ahead of it the goal then is.
func (p *pacer) reach(now time.Time, round int) int {
	p.measure(now, round)
	p.moveGoal(now, round, 0)
	return p.goal - round
}

func TestSlowAgentsAreNeverFarFromTheHorizon(t *testing.T) {
	now := time.Now()
	p := pacer{began: now, rateAt: now}
	for round := range 10 {
		if ahead := p.reach(now.Add(time.Duration(round)*time.Second), round); ahead != minLead {
			t.Fatalf("at round %d the horizon is %d rounds ahead", round, ahead)
		}
	}
}

func TestQueuedReportsDoNotThrowTheHorizonAhead(t *testing.T) {
	const perSecond = 1000
	now := time.Now()
	p := pacer{began: now, rateAt: now}
	ahead, round := p.reach(now, 0), 0
	for range 5 {
		now = now.Add(time.Duration(ahead) * time.Second / perSecond)
		round = p.goal
		ahead = p.reach(now, round)
	}
	if ahead < perSecond/5 || ahead > perSecond/3 {
		t.Fatalf("the horizon is %d rounds ahead, at %d a second", ahead, perSecond)
	}
	// The coordinator stands still, and then reads two reports at once.
	now = now.Add(time.Second)
	p.reach(now, round+10)
	if ahead := p.reach(now.Add(time.Microsecond), p.goal); ahead > 2*perSecond {
		t.Errorf("the horizon is %d rounds ahead, at %d a second", ahead, perSecond)
	}
}

func TestOnlyWritesThatStaySlowPutCheckpointsOff(t *testing.T) {
	const period = 5 * time.Second
	var p pacer
	now := time.Now()
	for i, write := range []struct{ took, pause time.Duration }{
		{time.Millisecond, period}, {time.Hour, period}, {time.Millisecond, period}, {time.Second, period}, {time.Second, 50 * time.Second},
	} {
		p.checkpointed(now, period, write.took)
		if pause := p.nextCheckpoint.Sub(now); pause != write.pause {
			t.Errorf("after write %d the pause is %v, want %v", i, pause, write.pause)
		}
	}
}

func TestTheSpeedIsRightAtOnceInAnEpochThatBeganPaused(t *testing.T) {
	p := pacer{began: time.Now()}
	now := p.began.Add(time.Minute)
	p.resetClock(now, 0)
	now = now.Add(250 * time.Millisecond)
	p.measure(now, 5)
	if rate := p.currentRate(now); rate != 20 {
		t.Errorf("5 rounds in a quarter of a second are %v a second", rate)
	}
}
