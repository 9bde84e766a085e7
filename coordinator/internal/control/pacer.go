package control

import "time"

const (
	// The horizon is about leadTime ahead of the slowest agent: far enough that
	// none waits for it, and near enough that a stop or a live fault is prompt.
	leadTime      = 250 * time.Millisecond
	minLead       = 4
	smoothingTime = 2 * time.Second
	// leadGrowth bounds the lead by the rounds that were just made. A horizon cannot
	// be taken back, and reports that had queued up look faster than any agent is.
	leadGrowth = 8
	// checkpointShare keeps the writing of checkpoints under 2% of the time.
	checkpointShare = 50
)

// pacer keeps an epoch's time.
type pacer struct {
	goal         int       // where the horizon is to be, once the schedule has got there
	lead         int       // in rounds; 0 until there is a speed to go by
	began        time.Time // zero until all members are ready
	beganAtRound int
	nextRound    time.Time // under a pace, when the goal may move again
	pausedFor    time.Duration

	nextCheckpoint time.Time
	lastWrite      time.Duration

	rate       float64       // rounds a second, lately
	smoothRate float64       // the same over a few seconds, for display
	measured   time.Duration // the time that they rest on
	rateAt     time.Time
	rateRound  int
}

// resetClock lets no time count that has passed so far.
func (p *pacer) resetClock(now time.Time, round int) {
	p.nextRound = now
	p.rateAt, p.rateRound = now, round
}

// checkpointed goes by the shorter of the last two writes, since the machine may have slept through one.
func (p *pacer) checkpointed(now time.Time, period, took time.Duration) {
	p.nextCheckpoint = now.Add(max(period, checkpointShare*min(took, p.lastWrite)))
	p.lastWrite = took
}

// measure updates the rate, over a stretch long enough to mean something.
func (p *pacer) measure(now time.Time, round int) {
	span := max(now.Sub(p.rateAt), time.Nanosecond)
	if round <= p.rateRound || p.rate > 0 && span < leadTime && round < p.goal {
		return
	}
	made := float64(round - p.rateRound)
	p.lead = int(made * min(leadTime.Seconds()/span.Seconds(), leadGrowth))
	p.rate = made / span.Seconds()
	p.rateAt, p.rateRound = now, round
	p.measured += span
	p.smoothRate += (p.rate - p.smoothRate) * span.Seconds() / max(min(p.measured, smoothingTime), span).Seconds()
}

// currentRate is 0 for a run that is stuck.
func (p *pacer) currentRate(now time.Time) float64 {
	if now.Sub(p.rateAt).Seconds() > max(2, 3/p.rate) {
		return 0
	}
	return p.smoothRate
}

// moveGoal keeps it a lead ahead of round. It returns when a pace next lets it move, or zero.
func (p *pacer) moveGoal(now time.Time, round int, pace time.Duration) (due time.Time) {
	lead := max(p.lead, minLead)
	limit := round + lead
	if pace == 0 {
		if limit-p.goal >= lead/4 { // a smaller step is not worth a message
			p.goal = limit
		}
		return due
	}
	if late := now.Add(-max(pace, leadTime)); p.nextRound.Before(late) {
		p.nextRound = late // time lost to a stall is not made up in a rush
	}
	for ; p.goal < limit && !p.nextRound.After(now); p.goal++ {
		p.nextRound = p.nextRound.Add(pace)
	}
	if p.goal < limit {
		return p.nextRound
	}
	return due
}
