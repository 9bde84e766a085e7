package coordinator

import (
	"errors"
	"sync"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/proto"
)

// effects carries out what the control machine asks for.
type effects struct {
	*result.Checkpoints
	run              *Run
	journal, repairs *result.RecordFile

	// Whatever may have to solve for weights has a goroutine of its own.
	workers  sync.WaitGroup
	toSettle chan int // the machine asks again only once it has the answer
	settled  chan settled
	away     chan []proto.Member // holds only the latest
}

type settled struct {
	schedule.Batch
	err error
}

func (r *Run) newEffects() *effects {
	folder := r.job.Folder
	return &effects{
		Checkpoints: folder.Checkpoints(r.job.From), run: r,
		journal: folder.RecordFile(result.JournalFile), repairs: folder.RecordFile(result.RepairsFile),
		toSettle: make(chan int, 1), settled: make(chan settled, 1), away: make(chan []proto.Member, 1),
	}
}

func (e *effects) startWorkers() {
	r := e.run
	e.workers.Go(func() {
		for round := range e.toSettle {
			batch, err := r.job.Plan.Schedule.Next(r.over, round)
			e.settled <- settled{batch, err}
		}
	})
	e.workers.Go(func() {
		for hosts := range e.away {
			err := r.changeFaults(r.over, func(s *schedule.Schedule, save schedule.Save) error { return s.SetAway(r.placement(), hosts, save) })
			if err != nil && !errors.Is(err, ErrOver) && r.over.Err() == nil {
				r.registry.Log.Warn("the weights stay as they are", zap.Error(err))
			}
		}
	})
}

// finish waits for the workers, which the run's end has cut short.
func (e *effects) finish() error {
	close(e.toSettle)
	close(e.away)
	e.workers.Wait()
	e.Close() // any checkpoint that was begun
	return errors.Join(e.journal.Close(), e.repairs.Close())
}

func (e *effects) Send(to membership.State, order proto.Order) { e.run.registry.Send(to, order) }

func (e *effects) Settle(round int) { e.toSettle <- round }

func (e *effects) SetAway(hosts []proto.Member) {
	select {
	case <-e.away:
	default:
	}
	e.away <- hosts
}

func (e *effects) AddEvent(event schedule.Event) (bool, error) {
	return e.run.job.Folder.AddEvent(event)
}

func (e *effects) Record(rows []float64) error { return e.run.job.Record(rows) }

func (e *effects) AppendJournal(segment proto.Segment) error {
	return e.journal.Append(proto.EncodeSegment(segment))
}
