package main

import (
	"fmt"
	"strings"
)

// commands times the options and commands that are no part of a scenario.
func (s *sitting) commands() {
	s.table("command", "small, large, s")
	scales := func(name string, measure func(agents int) usage) {
		s.row("scale of "+name, func() []string {
			cell, _ := atTwoSizes(func(agents int) float64 { return measure(agents).seconds })
			return []string{cell}
		})
	}
	run := func(agents int, sections string, flags ...string) usage {
		return s.run(job{agents: agents, sections: sections}.scenario(), flags...)
	}
	for _, flag := range []string{inMemory, "--checkpoint-every=10ms"} {
		scales("run "+flag, func(agents int) usage { return run(agents, "seed: 1", flag) })
	}
	scales("run --sweep", func(agents int) usage {
		seeds := "1"
		for seed := 2; seed <= agents/40; seed++ {
			seeds += fmt.Sprint(",", seed)
		}
		return run(fewAgents, "seed: 1", "--sweep=seed="+seeds)
	})
	scales("search", func(agents int) usage {
		scenario := job{agents: agents / 10, rounds: 300, sections: faulty("noise, variance: 0") + ", expect: {msd_db: {max: -15}}"}.scenario()
		return s.psimesh("search", s.write("scenario.yaml", "{"+scenario+"}"), "--key=faults.noise.variance", "--between=1e-6,1", inMemory)
	})
	for _, args := range [][]string{{"replay", "out"}, {"logs", "--run=out"}} {
		scales(args[0], func(agents int) usage {
			run(agents, "faults: [{kind: churn, probability: 0.001}]")
			return s.time(s.binary, args...)
		})
	}
	check := func(graph string) usage {
		return s.time(s.binary, "check", s.write("scenario.yaml", "graph: {file: "+graph+"}"))
	}
	for _, f := range []struct{ extension, open, link, close string }{
		{"edges", "", "%d %d\n", ""},
		{"adjlist", "", "%d %d\n", ""},
		{"graphml", `<graphml><graph edgedefault="undirected">`, `<node id="%[1]d"/><edge source="%[1]d" target="%d"/>` + "\n", "</graph></graphml>"},
		{"gml", "graph [\n", "node [ id %[1]d ] edge [ source %[1]d target %d ]\n", "]"},
		{"dot", "graph {\n", "%d -- %d;\n", "}"},
	} {
		scales("check: a ring in "+f.extension, func(agents int) usage {
			var text strings.Builder
			for k := range 50 * agents {
				fmt.Fprintf(&text, f.link, k, (k+1)%(50*agents))
			}
			return check(s.write("ring."+f.extension, f.open+text.String()+f.close))
		})
	}
	scales("check: a ring in mtx", func(agents int) usage {
		var text strings.Builder
		fmt.Fprintf(&text, "%%%%MatrixMarket matrix coordinate pattern symmetric\n%[1]d %[1]d %[1]d\n%[1]d 1\n", 50*agents)
		for k := 1; k < 50*agents; k++ {
			fmt.Fprintln(&text, k+1, k)
		}
		return check(s.write("ring.mtx", text.String()))
	})
	scales("infer", func(agents int) usage { return s.psimesh("infer", s.noise(200*agents, 33, false)) })
}
