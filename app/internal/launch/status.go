package launch

import (
	"context"
	"sync"
	"time"

	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/logs"
	"github.com/psimesh/psimesh/internal/request"
	"github.com/psimesh/psimesh/proto/section"
)

// The requests of those who watch a run.
const (
	Status   = "status"     // answered with a report.Status
	Pause    = "pause"      // true, or false to continue
	Stop     = "stop"       // true; answered as the run begins to stop
	LogsRead = "logs.read"  // a LogPosition, answered with a LogChunk
	Agents   = "agents"     // lists of agents such as 3,4, answered with their names
	Trace    = "logs.trace" // the names of agents that are to log each round, for a TraceLease
)

// TraceLease is how long a trace lasts unless it is asked for again, so that a
// follower that dies cannot leave it to fill the disk.
const TraceLease = 4 * time.Second

// LogPosition is how far a reader has come. In another run's folder it starts again.
type LogPosition struct {
	Folder string `json:"folder"`
	Offset int64  `json:"offset"`
}

// LogChunk is lines of the log in a folder.
type LogChunk struct {
	Folder string `json:"folder"`
	logs.Chunk
}

// Status returns how the run stands.
func (l *Live) Status() *report.Status { return report.StatusOf(l.Plan, l.Snapshot(), l.Folder.Dir) }

// Progress returns how far the run has come.
func (l *Live) Progress() report.Progress {
	return report.ProgressOf(l.Snapshot(), l.Plan.Optimum != nil)
}

// Roster returns the names of the run's agents and groups.
func (l *Live) Roster() result.Roster {
	return result.Roster{Graph: l.Plan.Graph, Groups: l.Plan.Scenario.Groups}
}

func (l *Live) statusHandlers() request.Handlers {
	return request.Handlers{
		Status:   request.Handle(func(context.Context, struct{}) (*report.Status, error) { return l.Status(), nil }),
		Pause:    request.Handle(func(ctx context.Context, paused bool) (bool, error) { return paused, l.Pause(ctx, paused) }),
		Stop:     request.Handle(l.requestStop),
		LogsRead: request.Handle(l.readLogs),
		Agents:   request.Handle(func(_ context.Context, lists []string) ([]string, error) { return l.Roster().Expand(lists) }),
		Trace:    request.Handle((&tracer{live: l, leases: map[int]*time.Timer{}}).renew),
	}
}

func (l *Live) requestStop(context.Context, bool) (bool, error) {
	l.stop()
	return true, nil
}

func (l *Live) readLogs(_ context.Context, position LogPosition) (LogChunk, error) {
	if position.Folder != l.Folder.Dir {
		position.Offset = 0
	}
	chunk, err := logs.ReadChunk(l.Folder.Path(result.LogsFile), position.Offset)
	return LogChunk{l.Folder.Dir, chunk}, err
}

// tracer keeps agents traced while their leases last.
type tracer struct {
	live   *Live
	mu     sync.Mutex
	leases map[int]*time.Timer
}

func (t *tracer) renew(ctx context.Context, lists []string) (struct{}, error) {
	names, err := t.live.Roster().Expand(lists)
	if err != nil {
		return struct{}{}, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range names {
		agent, err := t.live.Plan.Graph.Index(section.Name(name))
		if err == nil {
			err = t.live.Trace(ctx, agent, true)
		}
		if err != nil {
			return struct{}{}, err
		}
		if lease := t.leases[agent]; lease != nil {
			lease.Reset(TraceLease)
		} else {
			t.leases[agent] = time.AfterFunc(TraceLease, func() { _ = t.live.Trace(context.Background(), agent, false) }) // fails only once the run is over
		}
	}
	return struct{}{}, nil
}
