package experiment

import (
	"context"
	"io"

	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/proto"
)

// Runner carries runs out, one after another, on a mesh that starts with the first of them.
// The small runs of a comparison get meshes of their own. Runners share nothing, so several can work side by side.
type Runner struct {
	// Mesh says where the roles live, and which kinds they know.
	Mesh launch.Options
	// Processes, if set, puts the hosts and the observer in child processes.
	Processes *Processes
	// SkipFigures leaves out the plots and the reports.
	SkipFigures bool
	// Command, if set, is kept in the folder of a new run or comparison, for result.FindCommand.
	Command string

	// The callbacks are for showing progress, and any may be nil.
	Solving  func(iteration int, gap float64) // during a long search for weights
	Remark   func(text string)                // what a person would want to know, and no result holds
	Starting func(caption string)             // before each run of a comparison
	Finished func(caption string)             // instead, for one that ended while an earlier one was shown
	Watch    func(*launch.Live) (stop func()) // as a run begins, and stop as it ends

	mesh    *launch.Mesh
	stopped bool
}

// Processes are copies of this program, which must have the command line.
type Processes struct {
	Hosts  func(agents int) (int, error)
	Flags  []string  // added to each one's command
	Output io.Writer // for what they print, such as a panic
}

func (r *Runner) planner() Planner {
	return Planner{Kinds: r.Mesh.Kinds, RemoteHosts: r.Mesh.RemoteMembers != nil, InMemory: r.Mesh.Transport == launch.Memory, Progress: r.Solving}
}

func (r *Runner) remark(text string) {
	if r.Remark != nil {
		r.Remark(text)
	}
}

func (r *Runner) starting(caption string) {
	if r.Starting != nil {
		r.Starting(caption)
	}
}

// Started reports whether the mesh is up.
func (r *Runner) Started() bool { return r.mesh != nil }

// Stopped reports whether a run was ended by `psimesh stop`.
func (r *Runner) Stopped() bool { return r.stopped }

// Close tells the members how it went, and takes the mesh down.
func (r *Runner) Close(ending *proto.Ending) {
	if r.mesh != nil {
		r.mesh.Close(ending)
		r.mesh = nil
	}
}

// start makes the mesh ready for p.
func (r *Runner) start(ctx context.Context, p *planner.Plan) error {
	if r.Processes != nil {
		if err := r.fitChildren(p); err != nil {
			return err
		}
	}
	if r.mesh == nil {
		mesh, err := launch.Start(r.Mesh)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return mark(ErrFailed, err)
		}
		r.mesh = mesh
	}
	if p.Observer != nil {
		r.mesh.WarnIfUnguarded()
	}
	return nil
}

// fitChildren keeps the processes of the run before if they will do for p.
func (r *Runner) fitChildren(p *planner.Plan) error {
	hosts, err := r.Processes.Hosts(len(p.Agents))
	if err != nil {
		return err
	}
	r.Mesh.Hosts = hosts
	r.Mesh.Children = &launch.Children{Observer: p.Observer != nil, Flags: r.Processes.Flags, Output: r.Processes.Output}
	if m := r.mesh; m != nil && (m.Hosts != hosts || p.Observer != nil && !m.Children.Observer || m.Broken()) {
		r.Close(&proto.Ending{Status: result.Completed})
	}
	return nil
}

// execute carries out an experiment, on a mesh that start has made ready.
func (r *Runner) execute(ctx context.Context, x launch.Experiment) *result.Summary {
	x.SkipFigures = x.SkipFigures || r.SkipFigures
	if r.mesh.Hosts > 1 {
		_ = r.mesh.WritePlacement(x) // a convenience; a disk that fails fails the run too
	}
	summary, _ := r.mesh.Run(ctx, x, r.Watch)
	r.stopped = r.mesh.Stopped()
	if summary.Final() && !summary.Endless {
		removeSpool(x)
	}
	return summary
}
