package cli

import (
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/internal/launch"
	"github.com/psimesh/psimesh/internal/logs"
)

// viewFlags say how runs are shown while they go on.
type viewFlags struct{}

func (*viewFlags) register(*cobra.Command) {}

// display shows a command's runs on stderr.
type display struct {
	*app
	logs *logs.Hub
}

func (a *app) newDisplay(*viewFlags) (*display, error) {
	return &display{app: a, logs: &logs.Hub{Console: a.stderr}}, nil
}

func (*display) close() {}

func (d *display) watch(live *launch.Live) (stop func()) {
	fmt.Fprintf(d.stderr, "%s: %d agents, in %s\n", live.Plan.Scenario.Name(), len(live.Agents), live.Folder.Dir)
	done := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case <-tick:
				s := live.Snapshot()
				fmt.Fprintf(d.stderr, "round %d of %d, %.0f a second\n", s.Round, s.Rounds, s.RoundsPerSecond)
			case <-done:
				return
			}
		}
	})
	return func() { close(done); showing.Wait() }
}

// solveProgress shows a search for weights that takes long.
func (a *app) solveProgress() func(iteration int, gap float64) {
	next := time.Now().Add(time.Second)
	return func(iteration int, gap float64) {
		if now := time.Now(); now.After(next) {
			next = now.Add(2 * time.Second)
			fmt.Fprintf(a.stderr, "designing weights: iteration %d, gap %.4g\n", iteration, gap)
		}
	}
}
