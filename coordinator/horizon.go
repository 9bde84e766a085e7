package coordinator

import (
	"context"
	"time"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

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
	horizon        int
	lead           int       // in rounds; 0 until there is a speed to go by
	began          time.Time // zero until all members are ready
	nextCheckpoint time.Time
	lastWrite      time.Duration
	nextRound      time.Time // under a pace, when the horizon may move again

	rate       float64 // rounds a second, lately
	smoothRate float64 // the same over a few seconds, for people
	rateAt     time.Time
	rateRound  int
}

func (p *pacer) elapsed() time.Duration {
	if p.began.IsZero() {
		return 0
	}
	return time.Since(p.began)
}

// checkpointed goes by the shorter of the last two writes, since the machine may have slept through one.
func (p *pacer) checkpointed(period, took time.Duration) {
	p.nextCheckpoint, p.lastWrite = time.Now().Add(max(period, checkpointShare*min(took, p.lastWrite))), took
}

// measure updates the rate, over a stretch long enough to mean something.
func (p *pacer) measure(now time.Time, round int) {
	if span := now.Sub(p.rateAt); round > p.rateRound && (p.rate == 0 || span >= leadTime || round == p.horizon) {
		made := float64(round - p.rateRound)
		p.lead = int(made * min(leadTime.Seconds()/span.Seconds(), leadGrowth))
		p.rate, p.rateAt, p.rateRound = made/span.Seconds(), now, round
		p.smoothRate += (p.rate - p.smoothRate) * span.Seconds() / max(min(now.Sub(p.began), smoothingTime), span).Seconds()
	}
}

// currentRate is 0 for a run that is stuck.
func (p *pacer) currentRate() float64 {
	if time.Since(p.rateAt).Seconds() > max(2, 3/p.rate) {
		return 0
	}
	return p.smoothRate
}

// steer moves the horizon, and marks checkpoints and the stop. It sets due for
// when a pace next lets it.
func (e *epoch) steer(ctx context.Context, due *time.Timer) error {
	now := time.Now()
	if e.began.IsZero() {
		e.began, e.rateAt, e.rateRound, e.nextRound = now, now, e.round, now
		e.checkpointed(e.CheckpointPeriod, 0)
	}
	e.measure(now, e.round)
	if ctx.Err() != nil {
		if e.outcome.Status == result.Diverged && e.horizon < e.last {
			return errCannotStop
		}
		e.outcome.Status = result.Interrupted
		return e.advance(ctx, e.horizon, &proto.Mark{Round: e.horizon, Save: true, Stop: true})
	}

	horizon := e.nextHorizon(now, due)
	if e.last > 0 && horizon >= e.last {
		return e.advance(ctx, e.last, &proto.Mark{Round: e.last, Stop: true})
	}
	if horizon == e.horizon {
		return nil
	}
	var mark *proto.Mark
	if len(e.saving) == 0 && now.After(e.nextCheckpoint) {
		mark = &proto.Mark{Round: horizon, Save: true}
	}
	return e.advance(ctx, horizon, mark)
}

func (e *epoch) nextHorizon(now time.Time, due *time.Timer) int {
	lead := max(e.lead, minLead)
	limit := max(e.round+lead, e.horizon)
	switch {
	case e.paused:
		e.nextRound, e.rateAt, e.rateRound = now, now, e.round
		return e.horizon
	case e.Pace == 0 || e.horizon < e.settled:
		if limit-e.horizon < lead/4 {
			return e.horizon // too small a step to be worth a message
		}
		return limit
	}
	if late := now.Add(-max(e.Pace, leadTime)); e.nextRound.Before(late) {
		e.nextRound = late // time lost to a stall is not made up in a rush
	}
	horizon := e.horizon
	for ; horizon < limit && !e.nextRound.After(now); horizon++ {
		e.nextRound = e.nextRound.Add(e.Pace)
	}
	if horizon < limit {
		due.Reset(e.nextRound.Sub(now))
	}
	return horizon
}

// advance lets everyone run through horizon, with the amendments on the way.
func (e *epoch) advance(ctx context.Context, horizon int, mark *proto.Mark) error {
	// An interruption must not cut a repair short: the run stops after it.
	if err := e.extend(context.WithoutCancel(ctx), horizon); err != nil {
		return err
	}
	if mark != nil {
		g := &gathering{checkpoint: result.Checkpoint{Round: mark.Round, States: make([][]byte, len(e.Agents))}, missing: len(e.Agents)}
		if e.Observer != nil {
			g.missing++
		}
		if e.stopping = mark.Stop; mark.Stop {
			g.finals = make([]proto.Final, len(e.Agents))
		}
		e.saving[*mark] = g
	}
	byHost := e.route(e.amendmentsIn(e.horizon, horizon))
	plain := proto.EncodeAdvance(&proto.Advance{Horizon: horizon, Mark: mark})
	for _, m := range e.members {
		order := plain
		if m.Member != proto.Observer && len(byHost[m.Member])+len(e.watches) > 0 {
			order = proto.Encode(proto.Order{Advance: &proto.Advance{Horizon: horizon, Mark: mark, Amendments: byHost[m.Member], Watches: e.watches}})
		}
		m.conn.Post(order)
	}
	e.horizon, e.watches = horizon, nil
	return nil
}

// route gives each host the changes to its own agents.
func (e *epoch) route(amendments []plan.Amendment) map[proto.Member][]plan.Amendment {
	byHost := map[proto.Member][]plan.Amendment{}
	for _, amendment := range amendments {
		for _, change := range amendment.Changes {
			host := e.placement.Host(change.Agent)
			mine := byHost[host]
			if len(mine) == 0 || mine[len(mine)-1].Round != amendment.Round {
				mine = append(mine, plan.Amendment{Round: amendment.Round})
			}
			mine[len(mine)-1].Changes = append(mine[len(mine)-1].Changes, change)
			byHost[host] = mine
		}
	}
	return byHost
}
