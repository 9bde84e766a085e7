package exec

import (
	"runtime"
	"slices"
)

// queue forms batches of the jobs that are waiting. It never waits for one, since that
// may not come: an agent may be down, and a replay takes agents' turns one by one.
type queue struct {
	arrivals chan []*job
	waiting  []*job
}

func newQueue() *queue {
	const agentsInTurn = 256 // at most, on one host
	return &queue{arrivals: make(chan []*job, agentsInTurn)}
}

func (q *queue) add(jobs []*job) { q.waiting = append(q.waiting, jobs...) }

// next takes the earliest job and those that fit it. At least one must be waiting.
func (q *queue) next() (batch []*job) {
	q.takeArrivals()
	first := slices.MinFunc(q.waiting, earlier)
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

// takeArrivals lets agents that can run do so, for as long as that brings more jobs.
func (q *queue) takeArrivals() {
	for runtime.Gosched(); len(q.arrivals) > 0; runtime.Gosched() {
		for range len(q.arrivals) {
			q.add(<-q.arrivals)
		}
	}
}
