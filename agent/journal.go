package agent

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto"
)

const (
	// Rounds that are shorter than this share a report.
	journalPeriod = 25 * time.Millisecond
	// While the coordinator is away, reports wait up to these bounds. Past them
	// the host stops, since it could no longer be replayed.
	maxWaitingReports = 1 << 16
	maxWaitingBytes   = 512 << 20
)

// journaller records what chance decides on a wallHost, and reports it.
type journaller struct {
	journal  proto.Journal
	bytes    int
	played   bool
	missed   float64 // the actors' total so far
	heard    map[proto.Member]int
	sentAt   time.Time
	savedAt  time.Time
	outbox   chan waitingReport
	outBytes atomic.Int64
}

type waitingReport struct {
	proto.Report
	bytes int
}

// startJournal sends reports from a goroutine of its own, which alone may have to wait.
func (w *wallHost) startJournal(ctx context.Context) (stop func()) {
	w.outbox, w.heard, w.savedAt, w.missed = make(chan waitingReport, maxWaitingReports), map[proto.Member]int{}, time.Now(), w.countMissed()
	ctx, cancel := context.WithCancel(ctx)
	var sending sync.WaitGroup
	sending.Go(func() {
		for ctx.Err() == nil {
			select {
			case report := <-w.outbox:
				_ = w.epoch.Report(ctx, report.Report) // fails only once the epoch is over
				w.outBytes.Add(-int64(report.bytes))
			case <-ctx.Done():
			}
		}
	})
	return func() { cancel(); sending.Wait() }
}

func (w *wallHost) countMissed() (missed float64) {
	for _, a := range w.actors {
		missed += a.machine.Tally().Missed
	}
	return missed
}

// record completes the entry of the round that was just combined.
func (w *wallHost) record(entry proto.Entry) error {
	if w.played {
		entry.Skipped = entry.Round - w.done - 1
	}
	for place, s := range w.awaited {
		slot, host := s.slots[entry.Round&1], w.epoch.Placement.Host(s.index)
		if host != w.Slot && (!w.played || slot.round == entry.Round) {
			w.heard[host] = entry.Round
		}
		if slot.round != entry.Round {
			entry.Absent = append(entry.Absent, s.index)
		} else if host != w.Slot {
			payload := w.inTime[entry.Round&1][place]
			entry.Borrowed = append(entry.Borrowed, proto.Borrowed{Agent: s.index, Incarnation: slot.incarnation, Payload: payload})
			w.bytes += proto.HeaderSize + len(payload)
		}
	}
	if len(entry.Absent) > 0 {
		before := w.missed
		w.missed = w.countMissed()
		entry.Missed = int(w.missed - before)
	}
	w.journal.Entries, w.done, w.played = append(w.journal.Entries, entry), entry.Round, true
	if time.Since(w.sentAt)+w.Period < journalPeriod || w.done >= w.Last {
		return nil
	}
	return w.sendJournal()
}

// sendJournal also sends where each agent stands, which is its result should
// this be the last that is heard of it.
func (w *wallHost) sendJournal() error {
	mark := proto.Mark{Round: w.done, Save: time.Since(w.savedAt) >= w.SavePeriod, Stop: w.journal.Stopped}
	if w.sentAt = time.Now(); mark.Save {
		w.savedAt = w.sentAt
	}
	journal := w.journal
	journal.Incarnation, journal.Unheard = w.Incarnation, maps.Clone(w.heard)
	for host, round := range w.heard {
		journal.Unheard[host] = w.done - round
	}
	report := proto.Report{Round: w.done, Journal: &journal}
	for _, a := range w.actors {
		if w.played {
			save := a.save(mark, true)
			report.Saves, w.bytes = append(report.Saves, save), w.bytes+len(save.State)+8*len(save.Final.Estimate)
			w.samples, a.samples = append(w.samples, a.samples...), a.samples[:0]
		}
	}
	report.Samples, report.Traffic = kernel.Bytes(w.samples), w.takeTraffic()
	bytes := w.bytes + len(report.Samples)
	w.journal, w.samples, w.bytes = proto.Journal{}, nil, 0
	if w.outBytes.Add(int64(bytes)) > maxWaitingBytes || len(w.outbox) == cap(w.outbox) {
		return fmt.Errorf("the coordinator has not taken this host's journal for %d reports; resume the run from what it has", len(w.outbox))
	}
	w.outbox <- waitingReport{report, bytes}
	return nil
}
