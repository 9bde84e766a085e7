package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/psimesh/psimesh/app"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/testkit"
)

// process is a command that was started. It is killed when the test ends.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

// output can be read while it is being written.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// start starts psimesh.
func (w *workspace) start(args ...string) *process {
	w.t.Helper()
	return w.startProgram(binary, args...)
}

func (w *workspace) startProgram(program string, args ...string) *process {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(w.lifetime, hangTimeout))
	p := &process{t: w.t, cmd: exec.CommandContext(ctx, program, args...), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = w.dir, append(os.Environ(), w.env...), &p.stdout, &p.stderr
	p.cmd.WaitDelay = 10 * time.Second
	if err := p.cmd.Start(); err != nil {
		cancel()
		w.t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // wait returns the exit code
		close(p.exited)
	}()
	w.t.Cleanup(func() { cancel(); <-p.exited })
	return p
}

// wait returns the exit code.
func (p *process) wait() int {
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// exits waits for the process, and demands an exit code.
func (p *process) exits(code int) *process {
	p.t.Helper()
	if got := p.wait(); got != code {
		p.t.Fatalf("%q exited with %d, want %d\nstdout:\n%s\nstderr:\n%s", p.cmd.Args[1:], got, code, &p.stdout, &p.stderr)
	}
	return p
}

// says demands that stdout or stderr hold each phrase.
func (p *process) says(phrases ...string) *process {
	p.t.Helper()
	all := p.stdout.String() + p.stderr.String()
	for _, phrase := range phrases {
		if !strings.Contains(all, phrase) {
			p.t.Errorf("%q does not say %q:\n%s", p.cmd.Args[1:], phrase, all)
		}
	}
	return p
}

// awaitStderr waits until a process has said something on stderr.
func (p *process) awaitStderr(phrase string) *process {
	p.t.Helper()
	eventually(p.t, fmt.Sprintf("%q to say %q", p.cmd.Args[1:], phrase), func() bool {
		select {
		case <-p.exited:
			return true
		default:
			return strings.Contains(p.stderr.String(), phrase)
		}
	})
	return p.says(phrase)
}

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	testkit.NoError(p.t, p.cmd.Process.Signal(signal))
}

// kill is kill -9.
func (p *process) kill() {
	p.t.Helper()
	p.signal(os.Kill)
	p.wait()
}

// finish stops an endless run, which so completes.
func (p *process) finish() {
	p.t.Helper()
	p.signal(os.Interrupt)
	p.exits(0)
}

// summary reads what --json printed.
func (p *process) summary() *result.Summary {
	p.t.Helper()
	var s result.Summary
	if err := json.Unmarshal([]byte(p.stdout.String()), &s); err != nil {
		p.t.Fatalf("stdout is not a summary: %v\n%s\nstderr:\n%s", err, &p.stdout, &p.stderr)
	}
	return &s
}

// startRun starts a scenario, whose results go to the folder out.
func (w *workspace) startRun(out, scenario string, flags ...string) *process {
	w.t.Helper()
	return w.start(append([]string{"run", w.write(out+".yaml", scenario), "--json", "--out", out}, flags...)...)
}

// run is startRun for a run that must complete.
func (w *workspace) run(out, scenario string, flags ...string) *result.Summary {
	w.t.Helper()
	return w.startRun(out, scenario, flags...).exits(0).summary()
}

// tool runs a program that must succeed, and returns what it printed.
func (w *workspace) tool(program string, args ...string) string {
	w.t.Helper()
	return strings.TrimSpace(w.startProgram(program, args...).exits(0).stdout.String())
}

// compared reads what --json printed for a comparison.
func (p *process) compared() *app.Comparison {
	p.t.Helper()
	var c app.Comparison
	if err := json.Unmarshal([]byte(p.stdout.String()), &c); err != nil || len(c.Runs) == 0 {
		p.t.Fatalf("stdout is not a comparison: %v\n%s\nstderr:\n%s", err, &p.stdout, &p.stderr)
	}
	return &c
}

func (p *process) tomography() *score.Report {
	p.t.Helper()
	var r score.Report
	testkit.NoError(p.t, json.Unmarshal([]byte(p.exits(0).stdout.String()), &r))
	return &r
}
