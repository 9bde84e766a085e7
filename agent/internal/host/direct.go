package host

import (
	"slices"
	"time"

	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto"
)

// direct is lockstep for a host that holds all agents, and whose frames need cross no broker. In each
// pass every actor takes one turn, and its frame is at once in the table that the next pass reads.
type direct struct {
	*lockstep
	parts    []part
	sent     int  // the latest exchange, by all
	combined bool // all have combined it too
	ordered  bool // an order has come since the last pass
	due      time.Time

	// A stretch is the passes of one advance.
	workers, passes int
	stretchBegan    time.Time
	stretchPasses   int // or 0 after a wait
}

// part is some actors that one worker takes in a row.
type part struct {
	actors []*Actor
	turnOutput
	taps   []tapBatch
	failed *Actor
	_      [64]byte // so that two workers do not write to one cache line
}

const (
	// A stretch is short enough that orders are prompt, and long enough that starting its workers costs little.
	stretchTime   = 4 * time.Millisecond
	stretchFloats = 4 * reportFloats
	// workerTime is the least share of a pass that is worth a core's waiting for the others.
	workerTime = 15 * time.Microsecond
	// partsPerCore lets a worker that is done take over some of a slower one's actors.
	partsPerCore = 6
)

func newDirect(m *Machine) *direct {
	d := &direct{lockstep: newLockstep(m), sent: m.horizon, combined: true, workers: m.Cores, passes: 1}
	d.parts = make([]part, min(len(m.actors), partsPerCore*m.Cores))
	for i := range d.parts {
		p := &d.parts[i]
		p.actors = m.actors[i*len(m.actors)/len(d.parts) : (i+1)*len(m.actors)/len(d.parts)]
		for _, a := range p.actors {
			a.out = &p.turnOutput
		}
	}
	return d
}

func (d *direct) obey(advance *proto.Advance) {
	d.take(advance)
	d.ordered = true
}

func (d *direct) advance(now time.Time) (time.Time, error) {
	if d.tickAt.IsZero() {
		d.due = now
		return d.due, d.reportReady(now)
	}
	d.plan(now)
	if d.ordered || !d.combined {
		if err := d.runStretch(); err != nil {
			return time.Time{}, err
		}
	}
	var err error
	if d.combined || !now.Before(d.tickAt) || d.reportFloats >= reportFloats {
		d.tickAt = now.Add(d.Tick)
		err = d.flush(d.sent - 1 + num.Bit[int](d.combined))
	}
	if d.combined {
		d.stretchPasses = 0
		return time.Time{}, err
	}
	d.due = d.due.Add(1) // long past, but never the same twice
	return d.due, err
}

// plan sizes the next stretch by the last. No result depends on it.
func (d *direct) plan(now time.Time) {
	if d.stretchPasses > 0 {
		pass := max(now.Sub(d.stretchBegan)/time.Duration(d.stretchPasses), 1)
		d.passes = max(min(d.passes, int(stretchTime/pass)), 1)
		d.workers = min(max(int(pass/workerTime)*d.workers, 1), d.workers+1, d.Cores)
	}
	d.stretchBegan = now
}

func (d *direct) runStretch() error {
	first, skipsCombine := d.sent+1, d.combined
	// The pass after the horizon only combines.
	passes := min(d.passes, d.horizon+2-first)
	passes = d.Share(min(d.workers, len(d.parts)), len(d.parts), passes, func(part, pass int) bool {
		var t turn
		if pass > 0 || !skipsCombine {
			t.combine = d.exchange(first + pass - 1)
		}
		if first+pass <= d.horizon {
			t.send = d.exchange(first + pass)
		}
		return d.takeTurns(&d.parts[part], t, first+pass)
	})
	d.ordered = false
	d.stretchPasses = passes
	d.sent = min(first+passes-1, d.horizon)
	d.combined = first+passes-1 > d.horizon

	floats := 1
	for i := range d.parts {
		p := &d.parts[i]
		if p.failed != nil {
			return p.failed.failure()
		}
		floats += len(p.samples)
		d.collect(&p.turnOutput)
		for _, batch := range p.taps {
			floats += len(batch.floats)
		}
	}
	d.passes = min(2*d.passes, passes*stretchFloats/floats+1)
	return d.forwardTaps()
}

// takeTurns reports whether all went well. The turns send exchange number, if any.
func (d *direct) takeTurns(p *part, t turn, number int) bool {
	t.inputs = d.inputs[(number-1)&1]
	outputs, done := d.inputs[number&1], (number-1)/d.program.Exchanges
	for _, a := range p.actors {
		t.actions = nil
		if len(a.pending) > 0 {
			t.actions = a.takeActions(done)
		}
		frame := a.take(&t)
		if a.err != nil {
			p.failed = a
			return false
		}
		// Other cores read the table, so an entry that is as it was is left alone.
		if entry := &outputs[a.Index]; frame != nil && !sameSlice(*entry, frame[proto.HeaderSize:]) {
			*entry = frame[proto.HeaderSize:]
		}
		if len(a.watches) > 0 {
			p.keepTaps(a, number)
		}
	}
	return true
}

func sameSlice(a, b []byte) bool { return len(a) == len(b) && len(a) > 0 && &a[0] == &b[0] }

// tapBatch is what one watch took of one actor in one pass.
type tapBatch struct {
	watch  uint64
	number int
	floats []float64
}

// keepTaps swaps the actor's batches for empty ones of an earlier stretch.
func (p *part) keepTaps(a *Actor, number int) {
	for i, floats := range a.taps {
		if len(floats) == 0 {
			continue
		}
		p.taps = slices.Grow(p.taps, 1)[:len(p.taps)+1]
		batch := &p.taps[len(p.taps)-1]
		a.taps[i] = batch.floats[:0]
		*batch = tapBatch{a.watches[i].ID, number, floats}
	}
}

// forwardTaps keeps them in the order of their rounds.
func (d *direct) forwardTaps() error {
	var batches []tapBatch
	for i := range d.parts {
		p := &d.parts[i]
		batches = append(batches, p.taps...)
		p.taps = p.taps[:0]
	}
	slices.SortStableFunc(batches, func(a, b tapBatch) int { return a.number - b.number })
	for _, batch := range batches {
		if err := d.forwardTap(batch.watch, batch.floats); err != nil {
			return err
		}
		if d.tapsAreDue() {
			if err := d.sendTaps(); err != nil {
				return err
			}
		}
	}
	return nil
}
