package simulation

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/psimesh/psimesh/coordinator/result"
)

// world is the simulated clock, and everything that runs on it.
type world struct {
	experiment
	random *rand.Rand
	now    time.Time
	queue  eventQueue
	events int

	lossRate   float64 // of frames, wants and taps that are sent once
	maxMessage int
	maxDelay   time.Duration
	latency    time.Duration
	brokerUpAt time.Time
	failedIn   int // the round of the latest failure

	disk        disk
	coordinator *coordinator // nil while it is dead
	processes   []*process   // by slot, the observer's first; nil where there is none
	sessions    uint64

	outcome *result.Outcome
	err     error
}

type event struct {
	at    time.Time
	order int
	run   func()
}

type eventQueue []event

func (q eventQueue) Len() int      { return len(q) }
func (q eventQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *eventQueue) Push(e any)   { *q = append(*q, e.(event)) }

func (q eventQueue) Less(i, j int) bool {
	if q[i].at.Equal(q[j].at) {
		return q[i].order < q[j].order
	}
	return q[i].at.Before(q[j].at)
}

func (q *eventQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

func (w *world) at(t time.Time, run func()) {
	w.events++
	heap.Push(&w.queue, event{later(t, w.now), w.events, run})
}

func (w *world) after(d time.Duration, run func()) { w.at(w.now.Add(d), run) }

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (w *world) upTo(most time.Duration) time.Duration {
	return 1 + time.Duration(w.random.Int64N(int64(most)))
}

func (w *world) chance(p float64) bool { return w.random.Float64() < p }

func (w *world) check(err error) {
	if w.err == nil {
		w.err = err
	}
}

// run goes on until the run has ended for good.
func (w *world) run() (result.Outcome, error) {
	const patience = 30 * time.Minute
	began := w.now
	for w.outcome == nil && w.err == nil {
		if len(w.queue) == 0 || w.now.Sub(began) > patience {
			return result.Outcome{}, fmt.Errorf("the run hangs, after %v", w.now.Sub(began))
		}
		e := heap.Pop(&w.queue).(event)
		w.now = e.at
		e.run()
	}
	if w.err != nil {
		return result.Outcome{}, w.err
	}
	return *w.outcome, nil
}

// liveness says whether a process is dead, paused or cut off.
type liveness struct {
	w           *world
	dead        bool
	pausedUntil time.Time
	cutUntil    time.Time
	alarm       time.Time
}

// do runs f in the process, once that is not paused.
func (l *liveness) do(f func()) {
	switch {
	case l.dead:
	case l.w.now.Before(l.pausedUntil):
		l.w.at(l.pausedUntil, func() { l.do(f) })
	default:
		f()
	}
}

// wakeAt is the process's one timer.
func (l *liveness) wakeAt(due time.Time, f func()) {
	if due.IsZero() || due.Equal(l.alarm) {
		l.alarm = due
		return
	}
	l.alarm = due
	l.w.at(due, func() {
		if l.alarm.Equal(due) {
			l.do(f)
		}
	})
}

func (l *liveness) connectedAt() time.Time { return later(l.cutUntil, l.w.brokerUpAt) }

func (l *liveness) connected() bool { return !l.w.now.Before(l.connectedAt()) }

// publish delivers a message at most twice, and maybe long after later ones.
func (w *world) publish(from, to *liveness, deliver func()) {
	if !from.connected() || !to.connected() || w.chance(w.lossRate) {
		return
	}
	w.after(w.latency+w.upTo(w.maxDelay), func() { to.do(deliver) })
	if w.chance(w.lossRate) {
		w.after(w.upTo(50*w.maxDelay), func() { to.do(deliver) })
	}
}

// stream delivers each message once and in order, for as long as both ends live.
type stream struct {
	from, to *liveness
	queue    []func()
}

func (s *stream) send(deliver func()) {
	s.queue = append(s.queue, deliver)
	w := s.from.w
	delay := w.upTo(w.maxDelay)
	if w.chance(w.lossRate) {
		delay += w.upTo(60 * time.Millisecond)
	}
	w.after(delay, s.deliverOne)
}

func (s *stream) deliverOne() {
	w := s.from.w
	switch connected := later(s.from.connectedAt(), s.to.connectedAt()); {
	case s.from.dead:
	case w.now.Before(connected):
		w.at(connected, s.deliverOne)
	default:
		s.to.do(func() {
			deliver := s.queue[0]
			s.queue = s.queue[1:]
			deliver()
		})
	}
}
