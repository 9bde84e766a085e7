// Command bench times psimesh as a whole process, with its defaults on, and
// prints the figures of docs/speed.md. Run it alone on the machine.
//
//	go run ./bench [PATTERN]
//
// The pattern chooses rows by name. The baseline programs are looked for in
// $PSIMESH_SHARED/baselines; without them only psimesh's own figures appear.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	s := &sitting{shared: os.Getenv("PSIMESH_SHARED")}
	if s.chosen, err = regexp.Compile(append(os.Args[1:], "")[0]); err != nil {
		return err
	}
	if s.source, err = os.Getwd(); err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp("", "psimesh-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(s.dir) //nolint:errcheck // scratch
	s.binary, s.extended = filepath.Join(s.dir, "psimesh"), filepath.Join(s.dir, "extension")
	build := exec.Command("go", "build", "-o", s.dir, "./cmd/psimesh", "./examples/extension")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as in a release, and fit for an empty image
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building psimesh: %w\n%s", err, out)
	}
	for _, step := range []func(){s.races, s.cores, s.costs, s.networks, s.clocks, s.limits, s.features, s.commands, s.removeImage} {
		step()
	}
	return s.err
}
