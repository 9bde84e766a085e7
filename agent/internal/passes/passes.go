// Package passes shares a series of passes over some work among a few goroutines.
package passes

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Run calls do for each part in each pass, and begins a pass only once the one before is over.
// If do returns false, its pass is the last. Run returns how many there were.
//
// Each worker takes the same parts in every pass, which so stay in its core's cache. It then
// takes those that others have not begun, so a worker that gets no core holds up no one.
func Run(workers, parts, passes int, do func(part, pass int) bool) int {
	r := &run{parts: parts, do: do, claims: make([]counter, parts)}
	r.passes.Store(int64(passes))
	r.passOver.L = &r.mu
	var others sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		others.Go(func() { r.work(worker * parts / workers) })
	}
	r.work(0)
	others.Wait()
	return int(r.passes.Load())
}

// counter has a cache line to itself.
type counter struct {
	atomic.Int64
	_ [56]byte
}

type run struct {
	done   counter // parts, in all passes
	parts  int
	do     func(part, pass int) bool
	passes atomic.Int64
	claims []counter // how many passes each part has begun

	mu       sync.Mutex
	passOver sync.Cond
	sleepers atomic.Int32
}

func (r *run) pass() int64 { return r.done.Load() / int64(r.parts) }

func (r *run) work(first int) {
	for pass := r.pass(); pass < r.passes.Load(); pass = r.pass() {
		taken := 0
		for taken < r.parts && r.take((first+taken)%r.parts, pass) {
			taken++
		}
		// Others' parts are taken from the end, where their owners come last.
		for back := 1; back < r.parts && taken < r.parts; back++ {
			if r.take((first-back+r.parts)%r.parts, pass) {
				taken++
			}
		}
		if r.done.Add(int64(taken))/int64(r.parts) == pass {
			r.await(pass)
		} else if r.sleepers.Load() > 0 {
			r.mu.Lock()
			r.passOver.Broadcast()
			r.mu.Unlock()
		}
	}
}

func (r *run) take(part int, pass int64) bool {
	claim := &r.claims[part]
	if claim.Load() != pass || !claim.CompareAndSwap(pass, pass+1) {
		return false
	}
	if !r.do(part, int(pass)) {
		r.passes.Store(pass + 1)
	}
	return true
}

// await looks for some tens of microseconds before it sleeps, since waking would take as long.
func (r *run) await(pass int64) {
	const looks, looksPerYield = 1 << 15, 1 << 11
	over := (pass + 1) * int64(r.parts)
	for look := 1; look < looks; look++ {
		if r.done.Load() >= over {
			return
		}
		if look%looksPerYield == 0 {
			runtime.Gosched()
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sleepers.Add(1)
	defer r.sleepers.Add(-1)
	for r.done.Load() < over {
		r.passOver.Wait()
	}
}
