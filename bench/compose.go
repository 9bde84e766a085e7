package main

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// stack is a compose project in the sitting's folder.
type stack struct {
	tried   bool
	command []string // nil where there is no Docker
}

// findCompose returns the program in PSIMESH_COMPOSE, or else one that is installed.
func findCompose() []string {
	for _, command := range [][]string{{os.Getenv("PSIMESH_COMPOSE")}, {"docker", "compose"}, {"docker-compose"}} {
		if exec.Command(command[0], append(command[1:], "version")...).Run() == nil && exec.Command("docker", "info").Run() == nil {
			return command
		}
	}
	log.Print("Docker or Compose is missing, so nothing is timed in containers")
	return nil
}

func (s *sitting) onStack(args ...string) usage {
	return s.time(s.stack.command[0], slices.Concat(s.stack.command[1:], args)...)
}

// compose returns the seconds that `up` takes for a scenario, and those that its rounds do.
func (s *sitting) compose(scenario, hosts string) (whole, inRounds float64) {
	first := !s.stack.tried
	if first {
		s.stack = stack{tried: true, command: findCompose()}
	}
	if s.stack.command == nil {
		return nan, nan
	}
	const file = "docker-compose.yml"
	s.err = errors.Join(s.err, os.RemoveAll(filepath.Join(s.dir, file)))
	s.time(s.extended, "compose", s.write("scenario.yaml", "{"+scenario+"}"), "--hosts="+hosts, "--out="+file)
	if first {
		s.write(".env", "PSIMESH_PAGE_PORT=0\nPSIMESH_IMAGE="+s.image()+"\n")
		s.onStack("build")
	}
	runs := filepath.Join(s.dir, "runs")
	s.err = errors.Join(s.err, os.RemoveAll(runs), os.Mkdir(runs, 0o777))
	up := s.onStack("up", "--no-build")
	s.onStack("down", "--volumes")
	summary, err := os.ReadFile(filepath.Join(runs, "latest", "summary.json"))
	s.err, up.stdout = errors.Join(s.err, err), summary
	return up.seconds, up.figure("rounds") / up.figure("rounds_per_second")
}

func (s *sitting) image() string { return filepath.Base(s.dir) }

func (s *sitting) removeImage() {
	if s.stack.command != nil {
		s.time("docker", "image", "rm", s.image())
	}
}
