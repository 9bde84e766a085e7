package exec

import (
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/psimesh/psimesh/internal/num"
)

const (
	agentsInTurn = 256 // at most, on one host
	// A batch waits this long for the next agent that lags, which may not come: it may be
	// down, and a replay takes agents' turns one by one.
	patience = time.Millisecond
	// After waiting in vain no batch waits for this long, which bounds the share of time that is lost.
	backoff = 20 * patience
)

// queue forms batches of the jobs that are waiting. No answer depends on how it does that.
type queue struct {
	arrivals chan []*job
	waiting  []*job

	asked     map[int]moment // what each agent asked last
	holdAgain time.Time
}

func newQueue() *queue {
	return &queue{arrivals: make(chan []*job, agentsInTurn), asked: map[int]moment{}}
}

func (q *queue) add(jobs []*job) {
	q.waiting = append(q.waiting, jobs...)
	for _, j := range jobs {
		q.asked[j.agent] = j.moment
	}
}

// next takes the earliest job and those that fit it. At least one must be waiting.
func (q *queue) next() (batch []*job) {
	q.takeArrivals()
	q.awaitLaggards()
	first := q.first()
	most := max(1, fullBatchBytes/(8*first.size()))
	q.waiting = slices.DeleteFunc(q.waiting, func(j *job) bool {
		taken := len(batch) < most && j.fits(first)
		if taken {
			batch = append(batch, j)
		}
		return taken
	})
	slices.SortFunc(batch, func(a, b *job) int { return a.agent - b.agent })
	return batch
}

func (q *queue) first() *job {
	return slices.MinFunc(q.waiting, func(a, b *job) int { return earlier(a.moment, b.moment) })
}

// awaitLaggards holds the earliest job until the other agents have come as far, since
// a call of the program costs much the same for one agent as for all.
func (q *queue) awaitLaggards() {
	if len(q.asked) > agentsInTurn || time.Now().Before(q.holdAgain) {
		return
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	for {
		first, laggards := q.first().moment, 0
		lags := func(_ int, asked moment) bool { return earlier(asked, first) < 0 }
		for agent, asked := range q.asked {
			laggards += num.Bit[int](lags(agent, asked))
		}
		if laggards == 0 {
			return
		}
		for ; laggards > 0; laggards-- {
			select {
			case jobs := <-q.arrivals:
				q.add(jobs)
				timer.Reset(patience)
				if earlier(jobs[0].moment, first) < 0 {
					laggards = 0 // the others may need this one's answer, so count again
				}
			case <-timer.C:
				maps.DeleteFunc(q.asked, lags)
				q.holdAgain = time.Now().Add(backoff)
				return
			}
		}
	}
}

// takeArrivals lets agents that can run do so, for as long as that brings more jobs.
func (q *queue) takeArrivals() {
	for runtime.Gosched(); len(q.arrivals) > 0; runtime.Gosched() {
		for range len(q.arrivals) {
			q.add(<-q.arrivals)
		}
	}
}
