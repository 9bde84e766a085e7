package groups

import (
	"maps"
	"slices"
	"sync"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// Sink is where a host's reports, taps and troubles go.
type Sink interface {
	Report(proto.Report) error
	SendTaps(watch uint64, batch []float64) error
	SetWaiting([]proto.Wait)
}

// Merger joins what the groups give. All give the same things of an agent in the
// same order, and it joins them in the order of the groups, so timing changes no bit.
type Merger struct {
	groups       []learn.TrialGroup
	first, names int // the host's first agent, and how many figures a score has
	sink         Sink

	mu        sync.Mutex
	rounds    []int // by group, or -1 until it is ready
	reported  int
	samples   []queues[[]float64] // by agent
	snapshots []queues[proto.Snapshot]
	taps      map[tapKey]*queues[proto.Tap]
	waiting   [][]proto.Wait
	report    proto.Report
}

type tapKey struct {
	watch uint64
	agent int
}

// NewMerger returns one for an epoch.
func NewMerger(start *proto.Start, groups []learn.TrialGroup, sink Sink) *Merger {
	return &Merger{
		groups: groups, first: start.Agents[0].Index, names: len(start.Program.Scoring.Names), sink: sink,
		rounds: slices.Repeat([]int{-1}, len(groups)), reported: -1, waiting: make([][]proto.Wait, len(groups)),
		samples: make([]queues[[]float64], len(start.Agents)), snapshots: make([]queues[proto.Snapshot], len(start.Agents)),
		taps: map[tapKey]*queues[proto.Tap]{},
	}
}

// Of returns the sink of one group. Those of different groups may be used at once.
func (m *Merger) Of(group int) Sink { return groupSink{m, group} }

type groupSink struct {
	*Merger
	group int
}

func (s groupSink) Report(r proto.Report) error {
	samples := slices.Clone(r.Samples)
	s.mu.Lock()
	defer s.mu.Unlock()
	out := &s.report
	for record := range plan.Records(samples, s.groups[s.group].Count) {
		out.Samples = s.addRecord(out.Samples, record)
	}
	for _, snapshot := range r.Snapshots {
		if all := s.snapshots[snapshot.Agent-s.first].add(s.group, len(s.groups), snapshot); all != nil {
			out.Snapshots = append(out.Snapshots, s.joinSnapshots(all))
			clear(all)
		}
	}
	out.Resent += r.Resent
	s.rounds[s.group] = r.Round
	out.Round = slices.Min(s.rounds)
	if out.Round == s.reported && len(out.Samples)+len(out.Snapshots) == 0 {
		return nil
	}
	s.reported = out.Round
	err := s.sink.Report(*out)
	*out = proto.Report{Samples: out.Samples[:0]}
	return err
}

func (s groupSink) addRecord(out, record []float64) []float64 {
	if _, isReading := plan.Reading(record); isReading {
		return append(out, record...) // the latest counts anyway
	}
	agent, isScore := int(record[plan.SampleAgent]), plan.IsScore(record)
	if isScore {
		agent = plan.Score(record).Agent()
	}
	switch all := s.samples[agent-s.first].add(s.group, len(s.groups), record); {
	case all == nil:
		return out
	case isScore:
		return s.appendScore(out, all)
	default:
		return appendSample(out, all)
	}
}

func (s groupSink) SendTaps(watch uint64, batch []float64) error {
	batch = slices.Clone(batch)
	s.mu.Lock()
	defer s.mu.Unlock()
	var joined []float64
	err := proto.ReadTaps(batch, func(tap proto.Tap) {
		key := tapKey{watch, tap.Agent}
		if s.taps[key] == nil {
			s.taps[key] = &queues[proto.Tap]{}
		}
		if all := s.taps[key].add(s.group, len(s.groups), tap); all != nil {
			joined = s.appendTap(joined, all)
		}
	})
	maps.DeleteFunc(s.taps, func(_ tapKey, q *queues[proto.Tap]) bool { return q.count == 0 })
	if err != nil || joined == nil {
		return err
	}
	return s.sink.SendTaps(watch, joined)
}

func (s groupSink) SetWaiting(waits []proto.Wait) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting[s.group] = waits
	s.sink.SetWaiting(slices.MaxFunc(s.waiting, func(a, b []proto.Wait) int { return len(a) - len(b) }))
}

// queues holds what each group has given until all have.
type queues[T any] struct {
	byGroup [][]T
	heads   []T
	count   int
}

// add returns the oldest item of each group, if all now have one. The list lasts until the next call.
func (q *queues[T]) add(group, groups int, item T) []T {
	if q.byGroup == nil {
		q.byGroup, q.heads = make([][]T, groups), make([]T, groups)
	}
	for g, queue := range q.byGroup {
		if g != group && len(queue) == 0 {
			q.byGroup[group] = append(q.byGroup[group], item)
			q.count++
			return nil
		}
	}
	// Some queue is always empty, so it was this group's.
	for g, queue := range q.byGroup {
		if g == group {
			q.heads[g] = item
			continue
		}
		q.heads[g] = queue[0]
		clear(queue[:1])
		q.byGroup[g] = queue[1:]
		q.count--
	}
	return q.heads
}
