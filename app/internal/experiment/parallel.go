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
	return p.RealPace() == 0 && !p.CallsProgram() && HostMemory(p, 0, len(p.Agents)) <= smallBytes
}

// maxParallel returns how many small runs may go on at once. Each needs a mesh
// of its own, so it is 1 where the user has chosen the processes or the broker.
func (r *Runner) maxParallel() int {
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

// runJobs does the jobs, and calls next after each, in their order, until that returns false.
func (r *Runner) runJobs(ctx context.Context, jobs []*job, next func(*job) bool) {
	for more := true; more && len(jobs) > 0; {
		small := 0
		for small < len(jobs) && jobs[small].small {
			small++
		}
		if small > 1 && r.maxParallel() > 1 {
			more = r.runParallel(ctx, jobs[:small], next)
			jobs = jobs[small:]
			continue
		}
		j := jobs[0]
		r.starting(j.caption)
		j.summary, j.err = j.do(ctx, r)
		more = next(j)
		jobs = jobs[1:]
	}
}

// runParallel is runJobs for jobs that go on side by side. People are still shown one run at a
// time. If next returns false, it interrupts the rest and returns false too.
func (r *Runner) runParallel(ctx context.Context, jobs []*job, next func(*job) bool) bool {
	ctx, cancel := context.WithCancel(ctx)
	count := min(r.maxParallel(), len(jobs))
	ahead := 16 * count // bounds the logs that wait to be shown
	queue, ordered := make(chan *queuedJob, len(jobs)), make([]*queuedJob, len(jobs))
	var workers sync.WaitGroup
	defer func() {
		cancel()
		close(queue)
		workers.Wait()
	}()
	for i, j := range jobs {
		ordered[i] = &queuedJob{job: j, display: r, done: make(chan struct{})}
	}
	for range count {
		workers.Go(func() { r.work(ctx, queue) })
	}
	queued := 0
	for i, t := range ordered {
		t.show()
		for ; queued < min(i+ahead, len(ordered)); queued++ {
			queue <- ordered[queued]
		}
		<-t.done
		if !next(t.job) {
			return false
		}
	}
	return true
}

// work does jobs on a mesh of its own.
func (r *Runner) work(ctx context.Context, queue <-chan *queuedJob) {
	var current currentJob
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

// currentJob passes a worker's log lines to the job that it is at.
type currentJob struct{ atomic.Pointer[queuedJob] }

func (c *currentJob) Write(lines []byte) (int, error) { return c.Load().log(lines) }

// queuedJob holds back what a job has to show, until the jobs before it have been shown.
type queuedJob struct {
	*job
	display *Runner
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

func (t *queuedJob) show() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.shown = true
	r := t.display
	for _, text := range t.remarks {
		r.remark(text)
	}
	if t.ended {
		if r.Finished != nil {
			r.Finished(t.caption)
		}
		t.printLog()
		return
	}
	r.starting(t.caption)
	if t.live != nil {
		t.follow()
	}
}

func (t *queuedJob) follow() {
	if watch := t.display.Watch; watch != nil {
		t.stop = watch(t.live)
	}
	t.printLog()
}

func (t *queuedJob) watch(live *launch.Live) (stop func()) {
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

func (t *queuedJob) remark(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.shown {
		t.display.remark(text)
	} else {
		t.remarks = append(t.remarks, text)
	}
}

func (t *queuedJob) log(lines []byte) (int, error) {
	t.logMu.Lock()
	defer t.logMu.Unlock()
	if !t.printing {
		return t.lines.Write(lines)
	}
	t.display.Mesh.Logs.Print(lines)
	return len(lines), nil
}

func (t *queuedJob) printLog() {
	t.logMu.Lock()
	defer t.logMu.Unlock()
	t.printing = true
	t.display.Mesh.Logs.Print(t.lines.Take())
}
