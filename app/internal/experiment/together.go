package experiment

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/logs"
	"github.com/psimesh/psimesh/internal/machine"
	"github.com/psimesh/psimesh/proto"
)

// smallBytes is the most memory that a run may need, if others are to go on beside it.
const smallBytes = 64 << 20

// isSmall reports whether a run can share the machine. One with a pace needs its
// cores on time, and a user's program may not expect a second copy of itself.
func isSmall(p *planner.Plan) bool {
	if p.RealPace() > 0 || p.CallsProgram() {
		return false
	}
	need := p.Memory(0, len(p.Agents))
	for _, agent := range p.Agents {
		need += 8 * int64(len(agent.Shard.Values)+len(agent.Shard.HeldOut))
	}
	return need <= smallBytes
}

// mostTogether returns how many small runs may go on at once. Each needs a mesh
// of its own, so it is 1 where the user has chosen the processes or the broker.
func (r *Runner) mostTogether() int {
	if r.Processes != nil || r.Mesh.RemoteMembers != nil || r.Mesh.Broker.URLs != "" {
		return 1
	}
	most := runtime.GOMAXPROCS(0)
	if memory := machine.Memory(); memory > 0 {
		most = min(most, int(memory/(4*smallBytes)))
	}
	return max(most, 1)
}

// job is one run of a comparison.
type job struct {
	caption, label string
	small          bool
	do             func(context.Context, *Runner) (*result.Summary, error)

	summary *result.Summary // this and err are nil until it has been done
	err     error
}

// doAll does the jobs, and calls next after each, in their order, until that returns false.
func (r *Runner) doAll(ctx context.Context, jobs []*job, next func(*job) bool) {
	for goOn := true; goOn && len(jobs) > 0; {
		small := 0
		for small < len(jobs) && jobs[small].small {
			small++
		}
		if small > 1 && r.mostTogether() > 1 {
			goOn = r.together(ctx, jobs[:small], next)
			jobs = jobs[small:]
			continue
		}
		j := jobs[0]
		r.starting(j.caption)
		j.summary, j.err = j.do(ctx, r)
		goOn = next(j)
		jobs = jobs[1:]
	}
}

// together is doAll for jobs that go on side by side. People are still shown one run at a
// time. If next returns false, it interrupts the rest and returns false too.
func (r *Runner) together(ctx context.Context, jobs []*job, next func(*job) bool) bool {
	ctx, cancel := context.WithCancel(ctx)
	count := min(r.mostTogether(), len(jobs))
	ahead := 16 * count // bounds the logs that wait to be shown
	queue, turns := make(chan *turn, len(jobs)), make([]*turn, len(jobs))
	var workers sync.WaitGroup
	defer func() {
		cancel()
		close(queue)
		workers.Wait()
	}()
	for i, j := range jobs {
		turns[i] = &turn{job: j, shownBy: r, done: make(chan struct{})}
	}
	for range count {
		workers.Go(func() { r.work(ctx, queue) })
	}
	queued := 0
	for i, t := range turns {
		t.show()
		for ; queued < min(i+ahead, len(turns)); queued++ {
			queue <- turns[queued]
		}
		<-t.done
		if !next(t.job) {
			return false
		}
	}
	return true
}

// work does jobs on a mesh of its own.
func (r *Runner) work(ctx context.Context, queue <-chan *turn) {
	var current currentTurn
	worker := &Runner{Mesh: r.Mesh, SkipFigures: r.SkipFigures}
	worker.Mesh.Logs = &logs.Hub{Console: &current}
	defer worker.Close(&proto.Ending{Status: result.Completed})
	for t := range queue {
		current.Store(t)
		worker.Watch = t.watch
		worker.Remark = t.remark
		if ctx.Err() == nil {
			t.summary, t.err = t.do(ctx, worker)
		}
		close(t.done)
	}
}

// currentTurn passes a worker's log lines to the job that it is at.
type currentTurn struct{ atomic.Pointer[turn] }

func (c *currentTurn) Write(lines []byte) (int, error) { return c.Load().log(lines) }

// turn holds back what a job has to show, until the jobs before it have been shown.
type turn struct {
	*job
	shownBy *Runner
	done    chan struct{}

	mu      sync.Mutex
	shown   bool
	remarks []string
	live    *launch.Live // while it runs
	ended   bool
	stop    func() // ends the watching

	// Watching writes to the log, so that has a lock of its own.
	logMu    sync.Mutex
	lines    logs.Outbox
	printing bool
}

func (t *turn) show() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.shown = true
	r := t.shownBy
	for _, text := range t.remarks {
		r.remark(text)
	}
	if t.ended {
		if r.Passed != nil {
			r.Passed(t.caption)
		}
		t.printLog()
		return
	}
	r.starting(t.caption)
	if t.live != nil {
		t.follow()
	}
}

func (t *turn) follow() {
	if watch := t.shownBy.Watch; watch != nil {
		t.stop = watch(t.live)
	}
	t.printLog()
}

func (t *turn) watch(live *launch.Live) (stop func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.live = live
	if t.shown {
		t.follow()
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.live = nil
		t.ended = true
		if t.stop != nil {
			t.stop()
		}
	}
}

func (t *turn) remark(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.shown {
		t.shownBy.remark(text)
	} else {
		t.remarks = append(t.remarks, text)
	}
}

func (t *turn) log(lines []byte) (int, error) {
	t.logMu.Lock()
	defer t.logMu.Unlock()
	if !t.printing {
		return t.lines.Write(lines)
	}
	t.shownBy.Mesh.Logs.Print(lines)
	return len(lines), nil
}

func (t *turn) printLog() {
	t.logMu.Lock()
	defer t.logMu.Unlock()
	t.printing = true
	t.shownBy.Mesh.Logs.Print(t.lines.Take())
}
