package psimesh_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/psimesh/psimesh"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/agent/strategy"
	"github.com/psimesh/psimesh/proto/section"
)

func ExampleRun() {
	s, err := psimesh.Parse("{graph: {kind: ring, agents: 10}, task: {kind: lms, dim: 3}, rounds: 1000, trials: 20}")
	if err != nil {
		log.Fatal(err)
	}
	r, err := psimesh.Run(context.Background(), s, psimesh.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Summary.Status, "below −30 dB:", *r.Summary.MSD < -30)
	fmt.Println(len(r.Curve), "rounds;", len(r.Estimates), "agents ×", len(r.Estimates[0]), "trials ×", len(r.Estimates[0][0]))
	// Output:
	// completed below −30 dB: true
	// 1000 rounds; 10 agents × 20 trials × 3
}

func ExampleCompare() {
	s, err := psimesh.Load("faults-tracking") // a bundled example, with three cases
	if err != nil {
		log.Fatal(err)
	}
	s, err = s.With("trials=4", "rounds=1600")
	if err != nil {
		log.Fatal(err)
	}
	c, err := psimesh.Compare(context.Background(), s, psimesh.Options{Transport: "memory"})
	if err != nil {
		log.Fatal(err)
	}
	for _, run := range c.Runs {
		fmt.Println(run.Case, run.Summary.Status)
	}
	// Output:
	// small completed
	// middle completed
	// large completed
}

func ExampleReplay() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // scratch
	s, err := psimesh.Parse("{graph: {kind: ring, agents: 6}, rounds: 100, faults: [{kind: loss, probability: 0.2}]}")
	if err != nil {
		log.Fatal(err)
	}
	if _, err := psimesh.Run(context.Background(), s, psimesh.Options{Out: dir}); err != nil {
		log.Fatal(err)
	}
	r, err := psimesh.Replay(context.Background(), dir, psimesh.Options{Transport: "memory"})
	fmt.Println(r.Summary.Replay.Matches, err)
	// Output: true <nil>
}

// A run that its context has ended can be finished later, here or by `psimesh resume`.
func ExampleResume() {
	r, err := psimesh.Resume(context.Background(), "runs/latest", psimesh.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Summary.Digest)
}

// This binary's scenarios may say `strategy: {kind: local-sgd}`. The folder
// examples/extension holds a task and a strategy written from scratch.
func ExampleMain() {
	psimesh.Main(psimesh.Extensions{
		Strategies: section.Table[learn.Strategy]{{
			Name: "local-sgd", Doc: "diffusion with ten steps between frames",
			New: func() learn.Strategy {
				options := learn.DefaultOptions()
				options.LocalSteps = 10
				return &strategy.ATC{Options: options}
			},
		}},
	})
}
