// Package observer is the role that taps some agents and recovers their links.
// It is told which agents it taps, and nothing of the graph.
package observer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/series"
	"github.com/psimesh/psimesh/internal/session"
	"github.com/psimesh/psimesh/internal/stream"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto"
)

const (
	findingPeriod = 500 * time.Millisecond
	// findingShare keeps interim estimates to about 2% of the observer's time.
	findingShare = 50
	// recordedBatch is the number of recorded values that are worth a report.
	recordedBatch = 1 << 16
)

// Serve is the observer until the coordinator announces an ending.
func Serve(ctx context.Context, config session.Config) (*proto.Ending, error) {
	return session.Serve(ctx, config, proto.Observer, func(ctx context.Context, epoch *session.Epoch) error {
		tomograph, err := estimate.NewTomograph(*epoch.Observer)
		if err == nil && epoch.ObserverState != nil {
			err = tomograph.UnmarshalBinary(epoch.ObserverState)
		}
		if err != nil {
			return err
		}
		o := &observer{
			Config: config, epoch: epoch, tomograph: tomograph, horizon: epoch.Round,
			rounds: newAssembler(*epoch.Observer, max(epoch.Round+1, epoch.Observer.FromRound)),
		}
		if epoch.Clock != nil {
			return o.runOnWallClock(ctx)
		}
		return o.run(ctx)
	})
}

type observer struct {
	session.Config
	epoch     *session.Epoch
	tomograph *estimate.Tomograph
	rounds    *assembler
	horizon   int
	marks     []proto.Mark
	recorded  []float64 // rows that the coordinator has yet to get
}

func (o *observer) run(ctx context.Context) error {
	batches, err := o.listen(ctx)
	if err != nil {
		return err
	}
	o.Log.Info("tapping", zap.Int("taps", len(o.epoch.Observer.Agents)), zap.Int("round", o.rounds.next))
	finding := time.NewTimer(findingPeriod)
	defer finding.Stop()
	err = o.epoch.Report(ctx, proto.Report{})
	for err == nil {
		select {
		case batch := <-batches:
			err = o.rounds.add(batch)
		case order := <-o.epoch.Orders():
			if o.horizon = order.Advance.Horizon; order.Advance.Mark != nil {
				o.marks = append(o.marks, *order.Advance.Mark)
			}
		case <-finding.C:
			err = o.report(ctx, proto.Report{Finding: o.finding(finding)})
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err == nil {
			err = o.consume(ctx)
		}
	}
	return err
}

// finding returns the estimate so far, and sets next for the one after.
func (o *observer) finding(next *time.Timer) []byte {
	began := time.Now()
	result := proto.Encode(o.tomograph.Result())
	next.Reset(max(findingPeriod, findingShare*time.Since(began)))
	return result
}

// hosts lists those that hold a tap.
func (o *observer) hosts() []proto.Member {
	var hosts []proto.Member
	for _, agent := range o.epoch.Observer.Agents {
		hosts = append(hosts, o.epoch.Placement.Host(agent))
	}
	return slices.Compact(hosts)
}

// listen merges the streams of the hosts that hold a tap.
func (o *observer) listen(ctx context.Context) (<-chan []byte, error) {
	batches := make(chan []byte)
	for _, host := range o.hosts() {
		conn, err := stream.Open(ctx, o.Bus, o.Subjects.TapReceipt(host), o.Subjects.Tap(host), uint64(o.epoch.Epoch))
		if err != nil {
			return nil, err
		}
		go conn.Each(func(batch []byte) {
			select {
			case batches <- batch:
			case <-ctx.Done():
			}
		})
	}
	return batches, nil
}

// consume takes in whole rounds. It obeys the horizon as agents do, so that it
// is never past a mark that it has yet to hear of.
func (o *observer) consume(ctx context.Context) error {
	for {
		for ; len(o.marks) > 0 && o.marks[0].Round < o.rounds.next; o.marks = o.marks[1:] {
			if err := o.save(ctx, o.marks[0]); err != nil {
				return err
			}
		}
		if o.rounds.next > o.horizon || !o.rounds.pop(o.use) {
			return nil
		}
		if len(o.recorded) >= recordedBatch {
			if err := o.report(ctx, proto.Report{}); err != nil {
				return err
			}
		}
	}
}

func (o *observer) use(round int, psi, w [][]float64) {
	o.tomograph.Add(round, psi, w)
	if o.epoch.Observer.Record {
		o.recorded = series.AppendRound(o.recorded, *o.epoch.Observer, round, psi, w)
	}
}

// report sends the recorded rows along, so that no checkpoint is ahead of them.
func (o *observer) report(ctx context.Context, r proto.Report) error {
	r.Recorded, o.recorded = kernel.Bytes(o.recorded), o.recorded[:0]
	return o.epoch.Report(ctx, r)
}

func (o *observer) save(ctx context.Context, mark proto.Mark) (err error) {
	save := proto.Save{Agent: int(proto.Observer), Mark: mark}
	if mark.Save {
		if save.State, err = o.tomograph.MarshalBinary(); err != nil {
			return fmt.Errorf("saving the moments: %w", err)
		}
	}
	if mark.Stop {
		save.Final = &proto.Final{Finding: proto.Encode(o.tomograph.Result())}
	}
	return o.report(ctx, proto.Report{Saves: []proto.Save{save}})
}
