package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// longestRun stops a measurement that hangs.
const longestRun = 10 * time.Minute

// sitting is one run of the benchmarks. A failure is kept, and the rest go on.
type sitting struct {
	source, dir, shared string
	binary, extended    string // psimesh, and a user's binary that imports it
	stack               stack
	chosen              *regexp.Regexp
	environment         []string // added to that of the programs that are timed
	header              string   // of the table under way, until its first row
	err                 error
}

// usage is what one process took.
type usage struct {
	seconds, peakMiB float64
	cpuSeconds       float64
	stdout           []byte
}

func (s *sitting) table(columns ...string) {
	s.header = "\n| " + strings.Join(columns, " | ") + " |\n" + strings.Repeat("| --- ", len(columns)) + "|\n"
}

// row measures and prints a row, if it is chosen.
func (s *sitting) row(name string, measure func() []string) {
	if s.chosen.MatchString(name) {
		fmt.Printf("%s| %s | %s |\n", s.header, name, strings.Join(measure(), " | "))
		s.header = ""
	}
}

func (s *sitting) time(program string, args ...string) usage {
	ctx, cancel := context.WithTimeout(context.Background(), longestRun)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, &stdout, &stderr
	// NumPy must choose its own fastest kernels.
	cmd.Env = slices.DeleteFunc(append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1"), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") })
	cmd.Env = append(cmd.Env, s.environment...)
	began := time.Now()
	if err := cmd.Run(); err != nil {
		s.err = errors.Join(s.err, fmt.Errorf("%s %q: %w\n%s", filepath.Base(program), args, err, stderr.Bytes()[max(stderr.Len()-500, 0):]))
		return usage{seconds: nan, peakMiB: nan, cpuSeconds: nan}
	}
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return usage{time.Since(began).Seconds(), peakMiB(cmd.ProcessState), cpu.Seconds(), stdout.Bytes()}
}

// psimesh times a command whose results go to the folder out.
func (s *sitting) psimesh(args ...string) usage { return s.intoOut(s.binary, args...) }

func (s *sitting) intoOut(binary string, args ...string) usage {
	s.err = errors.Join(s.err, os.RemoveAll(filepath.Join(s.dir, "out")))
	return s.time(binary, append(args, "--out=out")...)
}

// run times a scenario, given as the inside of a YAML flow mapping.
func (s *sitting) run(scenario string, flags ...string) usage {
	return s.runWith(s.binary, scenario, flags...)
}

func (s *sitting) runWith(binary, scenario string, flags ...string) usage {
	return s.intoOut(binary, append([]string{"run", s.write("scenario.yaml", "{"+scenario+"}"), "--json"}, flags...)...)
}

func (s *sitting) write(name, text string) string {
	s.err = errors.Join(s.err, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o666))
	return name
}

// noise writes a table of standard normal numbers. With a label, a last column y holds 0 or 1.
func (s *sitting) noise(rows, columns int, label bool) string {
	// It is written row by row, because a child's peak memory counts this process's too.
	file, err := os.Create(filepath.Join(s.dir, "table.csv"))
	if err != nil {
		s.err = errors.Join(s.err, err)
		return ""
	}
	table, random := csv.NewWriter(file), rand.New(rand.NewPCG(1, 0))
	cells := make([]string, columns, columns+1)
	for c := range cells {
		cells[c] = strconv.Itoa(c)
	}
	if label {
		cells = append(cells, "y")
	}
	for range rows + 1 {
		_ = table.Write(cells) // Error reports it
		for c := range columns {
			cells[c] = strconv.FormatFloat(random.NormFloat64(), 'g', -1, 64)
		}
		if label {
			cells[columns] = strconv.Itoa(random.IntN(2))
		}
	}
	table.Flush()
	s.err = errors.Join(s.err, table.Error(), file.Close())
	return "table.csv"
}

// figure reads a number from the JSON that a program printed.
func (u usage) figure(key string) float64 {
	var figures map[string]any
	if json.Unmarshal(u.stdout, &figures) == nil {
		if value, ok := figures[key].(float64); ok {
			return value
		}
	}
	return nan
}
