package exec

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/testkit"
)

// replyWithArrays reads and writes the file as a language without mmap would.
// Its gradient is w + the normals + the agent.
func replyWithArrays(flaw string, line []byte) string {
	var h header
	testkit.Must(0, json.Unmarshal(line, &h))
	if h.Op == "setup" {
		fmt.Fprint(os.Stderr, "set\x1b up\nwith no newline")
		return "{}"
	}
	file := testkit.Must(os.OpenFile(h.File, os.O_RDWR, 0))
	defer closeAll(file)
	read := func(p placed) []float64 {
		v := make([]float64, array{shape: p.Shape}.size())
		testkit.Must(file.ReadAt(kernel.Bytes(v), int64(p.Offset)))
		return v
	}
	w, normals := read(h.Arrays[0]), read(h.Arrays[1])
	for i := range w {
		position := i * len(h.Agents) / len(w)
		w[i] += normals[i] + float64(h.Agents[position])
		if flaw == "positional" {
			w[i] += float64(position)
		}
	}
	switch {
	case flaw == "picky" && slices.Contains(h.Agents, 2):
		return `{"error": "not agent 2"}`
	case flaw == "lonely" && len(h.Agents) > 1:
		return `{"error": "too many"}`
	case flaw == "misspelt":
		return `{"eror": "lost"}`
	case flaw == "lazy":
		w = w[:len(w)-1]
	}
	testkit.Must(file.WriteAt(kernel.Bytes(w), int64(h.Arrays[2].Offset)))
	return "{}"
}

func newArrayTask(t *testing.T, flaw string) *task {
	x := newTask(t, playing("arrays", flaw)...)
	x.Encoding = "arrays"
	x.Normals = x.Dim
	x.Optimum = false
	return x
}

func TestArraysReachTheirOwnAgents(t *testing.T) {
	x := newArrayTask(t, "")
	var agents sync.WaitGroup
	for k := range 300 {
		agents.Go(func() {
			// Sizes that differ cannot share a batch, and make the file grow.
			s := &learn.Step{Agent: k, Round: 1 + k%2, Lanes: 1 + k%3*300}
			w, got, want := learn.NewMat(2, s.Lanes), learn.NewMat(2, s.Lanes), learn.NewMat(2, s.Lanes)
			s.Uniforms(w.V)
			s.Normals(want.V)
			for i := range want.V {
				want.V[i] = w.V[i] + (want.V[i] + float64(k))
			}
			if err := (&cost{task: x}).Gradient(s, w, got); err != nil || !slices.Equal(got.V, want.V) {
				t.Errorf("agent %d got another's gradient, or the error %v", k, err)
			}
		})
	}
	agents.Wait()
}

func TestAFailedBatchIsBlamedOnItsAgent(t *testing.T) {
	for flaw, want := range map[string][]string{
		"picky":  {"", "", "not agent 2", ""},
		"lonely": {"works for one agent at a time", "", "", ""},
		"lazy":   {"", "", "", `NaN: in "gradient" of a gradient request in trial 1, at entry 1`},
	} {
		x := newArrayTask(t, flaw)
		var jobs []*job
		for k := range want {
			jobs = append(jobs, (&cost{task: x}).gradientJob(probeStep(k), madeUp(k, "w", 2), madeUp(k, "out", 2), false))
		}
		testkit.Must(x.running()).queue.arrivals <- jobs
		for k, j := range jobs {
			if err := <-j.done; (err == nil) != (want[k] == "") || err != nil && !strings.Contains(err.Error(), want[k]) {
				t.Errorf("%s: agent %d got %v, want %q", flaw, k, err, want[k])
			}
		}
	}
}

func TestThePlannerSaysWhenAnswersDependOnTheBatch(t *testing.T) {
	for flaw, want := range map[string]string{"": "[]<nil>", "positional": "depends on the batch", "picky": "not agent 2", "misspelt": "eror"} {
		var notes []string
		problem, err := newArrayTask(t, flaw).Split(learn.Setting{Names: []string{"a", "b", "c"}})
		if err == nil {
			notes = problem.Notes
		}
		if got := fmt.Sprintf("%v%v", notes, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %q", flaw, got, want)
		}
	}
}

func TestPrintsAreLoggedByLine(t *testing.T) {
	x := newArrayTask(t, "")
	core, logged := observer.New(zap.InfoLevel)
	x.LogTo(zap.New(core))
	testkit.Must(gradient(x, learn.Step{}, 0, 0))
	testkit.Must(0, x.Close())
	var lines []any
	for _, entry := range logged.All() {
		lines = append(lines, entry.ContextMap()["text"])
	}
	if !slices.Equal(lines, []any{"set up", "with no newline"}) {
		t.Errorf("got %q", lines)
	}
}
