package host

import (
	"cmp"
	"slices"
	"time"

	"github.com/psimesh/psimesh/proto"
)

// reportFloats is how many floats make a report due before its time.
const reportFloats = 64 << 10

// lockstep lets each actor wait for its own neighbours, and for the horizon. There is no barrier.
type lockstep struct {
	*Machine
	tickAt   time.Time // zero before the first report
	reported int       // the round of the latest report
	resender
}

func newLockstep(m *Machine) *lockstep {
	// Among many hosts a round is slow, and frequent ticks would slow it further.
	const perHost, shortest, longest = 2500 * time.Microsecond, 25 * time.Millisecond, 125 * time.Millisecond
	m.Tick = cmp.Or(m.Tick, min(max(time.Duration(m.Start.Placement.Hosts)*perHost, shortest), longest))
	m.inputs = m.payloads
	for parity := range m.missing {
		for _, a := range m.actors {
			m.missing[parity] = append(m.missing[parity], a.awaits)
		}
	}
	return &lockstep{Machine: m}
}

// receive counts a frame in for those that await it.
func (l *lockstep) receive(place int, header *proto.Header, data []byte) {
	s, number := &l.awaited[place], l.number(header.Exchange)
	if number != s.frames[number&1].number+2 {
		return
	}
	if header.Parts == 0 {
		l.noticeLoss(s, number, header.Incarnation)
		return
	}
	fresh, whole := s.accept(number, header, data)
	l.heardAny = l.heardAny || fresh
	if whole == nil {
		return
	}
	payload := &l.payloads[number&1][place]
	*payload = keep(*payload, whole)
	missing := l.missing[number&1]
	for _, i := range s.awaiters {
		missing[i]--
		if missing[i] == 0 {
			l.runnable.add(int(i))
		}
	}
}

func (l *lockstep) obey(advance *proto.Advance) {
	l.take(advance)
	l.markAllRunnable()
}

func (l *lockstep) take(advance *proto.Advance) {
	if advance.Snapshot != nil || len(advance.Amendments)+len(advance.Watches) > 0 {
		l.addActions(advance)
	}
	l.horizon = advance.Horizon * l.program.Exchanges
}

// addActions puts new ones after the old, which an actor may be reading. A snapshot
// goes before the changes for the next round, which its checkpoint must not hold.
func (l *lockstep) addActions(advance *proto.Advance) {
	known := make([]int, len(l.actors))
	for i, a := range l.actors {
		known[i] = len(a.pending)
		if advance.Snapshot != nil {
			a.pending = append(a.pending, action{after: advance.Snapshot.Round, snapshot: advance.Snapshot})
		}
	}
	for _, amendment := range advance.Amendments {
		l.addChanges(amendment.Round, amendment.Changes)
	}
	// A watch may begin far past the horizon, so it is handed over at once, or later snapshots would queue behind it.
	l.addWatches(l.horizon/l.program.Exchanges, advance.Watches)
	for i, a := range l.actors {
		slices.SortStableFunc(a.pending[known[i]:], func(x, y action) int { return cmp.Compare(x.after, y.after) })
	}
}

func (l *lockstep) advance(now time.Time) (time.Time, error) {
	l.dispatch()
	if l.tickAt.IsZero() {
		err := l.reportReady(now)
		return l.tickAt, err
	}
	ticks := !now.Before(l.tickAt)
	if ticks {
		l.tickAt = now.Add(l.Tick)
		l.probeOverdue()
	}
	if err := l.sendWants(); err != nil {
		return time.Time{}, err
	}
	switch {
	case ticks || l.busy+l.awaiting == 0 || l.reportFloats >= max(reportFloats, 2*len(l.actors)):
		return l.tickAt, l.flush(l.slowest())
	case l.tapsAreDue():
		return l.tickAt, l.sendTaps()
	}
	return l.tickAt, nil
}

func (l *lockstep) reportReady(now time.Time) error {
	l.tickAt = now.Add(l.Tick)
	l.reported = l.Start.Round
	return l.sendReport(l.reported)
}

// slowest returns the last exchange that all actors have combined.
func (l *lockstep) slowest() int {
	done := l.horizon
	for _, a := range l.actors {
		done = min(done, a.finished)
	}
	return done
}

// flush sends the taps and the report, if there is any news since an exchange was done.
func (l *lockstep) flush(done int) error {
	if err := l.sendTaps(); err != nil {
		return err
	}
	round := done / l.program.Exchanges
	if round == l.reported && len(l.report.Samples)+len(l.report.Snapshots) == 0 {
		return nil
	}
	l.reported = round
	// States go a few at a time, so that each is copied and freed before the next.
	for rest := l.report.Snapshots; ; {
		count := 0
		for floats := 0; count < len(rest) && floats < reportFloats; count++ {
			floats += floatsIn(rest[count])
		}
		l.report.Snapshots = rest[:count]
		err := l.sendReport(round)
		clear(rest[:count])
		rest = rest[count:]
		if err != nil || len(rest) == 0 {
			return err
		}
	}
}
