package observer

import (
	"context"
	"time"

	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

const (
	// A round is given up for lost once others this much later have come.
	lateRounds = 3
	lateTime   = 200 * time.Millisecond
	// lastTapsWait is how long the last taps may be under way at the stop.
	lastTapsWait = 100 * time.Millisecond
)

// runOnWallClock takes taps as they come. They are sent once, so there may be gaps.
func (o *observer) runOnWallClock(ctx context.Context) error {
	var subjects []string
	for _, host := range o.hosts() {
		subjects = append(subjects, o.Subjects.Tap(host))
	}
	clock := o.epoch.Clock
	taps, patience := make(chan *transport.Message, 64*len(o.epoch.Observer.Agents)+1024), max(lateRounds, clock.Rounds(lateTime))
	unsubscribe, err := o.Bus.Subscribe(taps, subjects...)
	if err != nil {
		return err
	}
	defer unsubscribe()
	finding, saving := time.NewTimer(findingPeriod), time.NewTicker(max(clock.SavePeriod, findingPeriod))
	defer finding.Stop()
	defer saving.Stop()
	var stop <-chan time.Time
	err = o.report(ctx, proto.Report{})
	for err == nil {
		select {
		case message := <-taps:
			err = o.rounds.add(message.Data)
			for o.rounds.popThrough(o.rounds.newest-patience, o.use); o.rounds.pop(o.use); {
				continue
			}
		case <-finding.C:
			err = o.report(ctx, proto.Report{Finding: o.finding(finding)})
		case <-saving.C:
			err = o.save(ctx, proto.Mark{Save: true})
		case <-o.epoch.Orders():
			stop = time.After(lastTapsWait)
		case <-stop:
			o.rounds.popThrough(o.rounds.newest, o.use)
			err = o.save(ctx, proto.Mark{Stop: true})
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}
