package infer

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/psimesh/psimesh/observer/estimate"
)

// The queue holds 8 MiB, so that reading goes on while the estimator fits its first batch, which is the slowest.
const (
	chunkValues = 1 << 15
	queueChunks = 32
)

// queue runs a tomograph on a goroutine of its own, beside the reading of the files.
type queue struct {
	tomograph *estimate.Tomograph
	taps      int
	width     int // values for each column

	open        *chunk
	full, empty chan *chunk
	working     sync.WaitGroup
	abandoned   atomic.Bool
}

// chunk is some rounds in a row.
type chunk struct {
	rounds []queuedRound
	values []float64
}

// queuedRound is a round of so many values, or else the start of another run.
type queuedRound struct {
	number, size int
	restart      bool
}

func newQueue(tomograph *estimate.Tomograph, taps, width int) *queue {
	q := &queue{
		tomograph: tomograph, taps: taps, width: width, open: &chunk{},
		full: make(chan *chunk, queueChunks), empty: make(chan *chunk, queueChunks+2),
	}
	q.working.Go(q.work)
	return q
}

// add copies a round's values, which are by column and then run.
func (q *queue) add(round int, values []float64) {
	q.open.values = append(q.open.values, values...)
	q.push(queuedRound{number: round, size: len(values)})
}

func (q *queue) restart() { q.push(queuedRound{restart: true}) }

func (q *queue) push(round queuedRound) {
	q.open.rounds = append(q.open.rounds, round)
	if len(q.open.values)+len(q.open.rounds) < chunkValues {
		return
	}
	rounds := len(q.open.rounds)
	q.full <- q.open
	select {
	case q.open = <-q.empty:
	default:
		q.open = &chunk{values: make([]float64, 0, chunkValues), rounds: make([]queuedRound, 0, rounds)}
	}
}

// finish returns the result of all rounds. Either it or abandon must be called.
func (q *queue) finish() *estimate.Result {
	q.full <- q.open
	close(q.full)
	q.working.Wait()
	return q.tomograph.Result()
}

// abandon drops the rounds that are waiting. The queue may be nil.
func (q *queue) abandon() {
	if q == nil {
		return
	}
	q.abandoned.Store(true)
	close(q.full)
	q.working.Wait()
}

func (q *queue) work() {
	// The columns are cut once, from a buffer that each round is copied to.
	var buffer []float64
	var columns [][]float64
	for c := range q.full {
		if q.abandoned.Load() {
			return
		}
		values := c.values
		for _, round := range c.rounds {
			if round.restart {
				q.tomograph.Restart()
				continue
			}
			if len(buffer) != round.size {
				buffer = make([]float64, round.size)
				columns = slices.Collect(slices.Chunk(buffer, q.width))
			}
			copy(buffer, values)
			q.tomograph.Add(round.number, columns[:q.taps], columns[q.taps:])
			values = values[round.size:]
		}
		c.rounds = c.rounds[:0]
		c.values = c.values[:0]
		q.empty <- c
	}
}
