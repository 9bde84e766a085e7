package experiment

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/logs"
	"github.com/psimesh/psimesh/proto"
)

func useCores(t *testing.T, cores int) {
	before := runtime.GOMAXPROCS(cores)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

func TestAComparisonGivesAndShowsTheSameOnAnyNumberOfCores(t *testing.T) {
	const text = `{graph: {kind: ring, agents: 6}, rounds: 50, repeats: 3, cases: {long: {rounds: 2000}, paced: {rounds: 3, pace: 1ms}, short: {}}}`
	compareOn := func(cores int) (shown, digests []string, small []bool) {
		useCores(t, cores)
		d, err := scenario.Read(strings.NewReader(text), "study")
		if err != nil {
			t.Fatal(err)
		}
		show := func(caption string) { shown = append(shown, caption) }
		r := &Runner{Mesh: launch.Options{Kinds: agent.AllKinds(agent.Kinds{}, false), Logs: &logs.Hub{}}, SkipFigures: true, Starting: show, Finished: show}
		defer r.Close(&proto.Ending{Status: result.Completed})
		c, err := r.Compare(t.Context(), Scenario{Document: d}, t.TempDir())
		if err == nil {
			c, err = compare.Read(c.Folder)
		}
		if err != nil || c.Status != result.Completed {
			t.Fatalf("on %d cores: %v, %+v", cores, err, c)
		}
		for _, run := range c.Runs {
			digests = append(digests, run.Summary.Digest)
			small = append(small, run.Small)
		}
		return shown, digests, small
	}
	wantShown, wantDigests, _ := compareOn(1)
	shown, digests, small := compareOn(3)
	if len(shown) != 9 || !slices.Equal(shown, wantShown) || !slices.Equal(digests, wantDigests) {
		t.Errorf("three cores show %q with digests %q, and one %q with %q", shown, digests, wantShown, wantDigests)
	}
	if want := []bool{true, true, true, false, false, false, true, true, true}; !slices.Equal(small, want) {
		t.Errorf("the small runs are %v, want %v", small, want)
	}
}

func TestSmallJobsOverlapAndAStopInterruptsThoseAhead(t *testing.T) {
	useCores(t, 2)
	var interrupted, begun atomic.Int32
	second := make(chan struct{})
	var jobs []*job
	for i := range 10 {
		jobs = append(jobs, &job{caption: fmt.Sprint(i), small: true, do: func(ctx context.Context, _ *Runner) (*result.Summary, error) {
			begun.Add(1)
			switch i {
			case 0:
				<-second
				return nil, nil
			case 1:
				close(second)
			}
			<-ctx.Done()
			interrupted.Add(1)
			return nil, nil
		}})
	}
	(&Runner{Mesh: launch.Options{Logs: &logs.Hub{}}}).runJobs(t.Context(), jobs, func(*job) bool { return false })
	if begun.Load() > 3 || interrupted.Load() != begun.Load()-1 {
		t.Errorf("%d jobs began, and %d were interrupted", begun.Load(), interrupted.Load())
	}
}
