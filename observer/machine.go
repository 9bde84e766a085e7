package observer

import (
	"fmt"
	"time"

	"github.com/psimesh/psimesh/internal/series"
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto"
)

const (
	// recordedBatch is the number of recorded values that are worth a report.
	recordedBatch = 1 << 16

	// On the wall clock a round is given up once others this much later have come.
	lateRounds = 3
	lateTime   = 200 * time.Millisecond
	// lastTapsWait is how long the last taps may be under way at the stop.
	lastTapsWait  = 100 * time.Millisecond
	minSavePeriod = 500 * time.Millisecond
)

// Machine is the observer in one epoch, with no clock, goroutine or bus of its
// own. Give it what arrives, and then call Advance.
type Machine struct {
	start     *proto.Start
	report    func(proto.Report) error
	tomograph *estimate.Tomograph
	assembler *assembler
	recorded  []float64 // rows that the coordinator has yet to get

	horizon  int
	requests []proto.SnapshotRequest
	stopped  bool // it has reported its final estimate

	saveAt, stopAt time.Time // on the wall clock
}

// NewMachine returns one that has seen what start holds. It sends by calling report.
func NewMachine(start *proto.Start, report func(proto.Report) error) (*Machine, error) {
	tomograph, err := estimate.NewTomograph(*start.Observer)
	if err == nil && len(start.States) > 0 && len(start.States[0]) > 0 {
		err = tomograph.UnmarshalBinary(start.States[0])
	}
	if err != nil {
		return nil, err
	}
	m := &Machine{start: start, report: report, tomograph: tomograph, horizon: start.Round}
	m.assembler = newAssembler(*start.Observer, max(start.Round+1, start.Observer.FromRound), m.use)
	return m, nil
}

func (m *Machine) use(round int, psi, w [][]float64) {
	m.tomograph.Add(round, psi, w)
	if m.start.Observer.Record {
		m.recorded = series.AppendRound(m.recorded, *m.start.Observer, round, psi, w)
	}
}

// Receive takes a batch of taps, and keeps references into it.
func (m *Machine) Receive(batch []float64) error { return m.assembler.add(batch) }

// Obey takes an order.
func (m *Machine) Obey(order proto.Order) {
	m.horizon = order.Advance.Horizon
	if request := order.Advance.Snapshot; request != nil {
		m.requests = append(m.requests, *request)
	}
}

// Advance does what has become possible. It returns when it is next due, or zero.
func (m *Machine) Advance(now time.Time) (time.Time, error) {
	if m.start.Clock == nil {
		return time.Time{}, m.advanceInLockstep()
	}
	return m.advanceInRealtime(now)
}

// advanceInLockstep uses only whole rounds. It obeys the horizon as agents do,
// so that it is never past a snapshot that it has yet to hear of.
func (m *Machine) advanceInLockstep() error {
	for {
		for ; len(m.requests) > 0 && m.requests[0].Round < m.assembler.next; m.requests = m.requests[1:] {
			if err := m.Answer(m.requests[0]); err != nil {
				return err
			}
		}
		if m.assembler.next > m.horizon || !m.assembler.useNext() {
			return nil
		}
		if len(m.recorded) >= recordedBatch {
			if err := m.send(proto.Report{}); err != nil {
				return err
			}
		}
	}
}

// advanceInRealtime takes taps as they come. They are sent once, so there may be gaps.
func (m *Machine) advanceInRealtime(now time.Time) (time.Time, error) {
	if m.stopped {
		return time.Time{}, nil
	}
	clock := m.start.Clock
	m.Through(m.assembler.newest - max(lateRounds, clock.Rounds(lateTime)))
	if len(m.requests) > 0 {
		if m.stopAt.IsZero() {
			m.stopAt = now.Add(lastTapsWait)
		}
		if now.Before(m.stopAt) {
			return m.stopAt, nil
		}
		m.Through(m.assembler.newest)
		m.requests = nil
		return time.Time{}, m.Answer(proto.SnapshotRequest{Stop: true})
	}
	if now.Before(m.saveAt) {
		return m.saveAt, nil
	}
	first := m.saveAt.IsZero()
	m.saveAt = now.Add(max(clock.SavePeriod, minSavePeriod))
	if first {
		return m.saveAt, nil
	}
	return m.saveAt, m.Answer(proto.SnapshotRequest{Save: true})
}

// Through says that no more taps will come up to round, and uses the whole rounds after it too.
func (m *Machine) Through(round int) {
	m.assembler.useThrough(round)
	for m.assembler.useNext() {
		continue
	}
}

// Answer reports a snapshot at once.
func (m *Machine) Answer(request proto.SnapshotRequest) error {
	report := proto.Report{Snapshots: []proto.Snapshot{{Agent: int(proto.Observer), Request: request}}}
	if request.Save {
		state, err := m.tomograph.MarshalBinary()
		if err != nil {
			return fmt.Errorf("saving the moments: %w", err)
		}
		report.Snapshots[0].State = state
	}
	if request.Stop {
		m.stopped = true
		report.Estimate = estimate.EncodeResult(m.tomograph.Result())
	}
	return m.send(report)
}

// ReportInterim reports the estimate so far, unless the final one is out.
func (m *Machine) ReportInterim() error {
	if m.stopped {
		return nil
	}
	return m.send(proto.Report{Estimate: estimate.EncodeResult(m.tomograph.Interim())})
}

// send takes the recorded rows along, so that no checkpoint is ahead of them.
func (m *Machine) send(report proto.Report) error {
	report.Recorded = m.recorded
	m.recorded = m.recorded[:0]
	return m.report(report)
}
