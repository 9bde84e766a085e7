// Package e2e tests the built binary, as users run it.
package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/testkit"
)

// patience bounds every wait. Only a hang reaches it.
const patience = 3 * time.Minute

// binary is the psimesh under test.
var binary string

func TestMain(m *testing.M) {
	os.Exit(func() int {
		dir, err := os.MkdirTemp("", "psimesh-e2e-")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir) //nolint:errcheck // scratch
		binary = filepath.Join(dir, "psimesh")
		if out, err := exec.Command("go", "build", "-o", binary, "../cmd/psimesh").CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "building psimesh: %v\n%s", err, out)
			return 1
		}
		return m.Run()
	}())
}

// workspace is an empty folder that commands run in.
type workspace struct {
	t   *testing.T
	dir string
	env []string
	// lifetime, if set, replaces patience as the limit on its processes.
	lifetime time.Duration
}

func newWorkspace(t *testing.T) *workspace { return &workspace{t: t, dir: t.TempDir()} }

func (w *workspace) path(parts ...string) string {
	return filepath.Join(append([]string{w.dir}, parts...)...)
}

// write makes a file, and returns its name.
func (w *workspace) write(name, text string) string {
	w.t.Helper()
	testkit.NoError(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o777))
	testkit.NoError(w.t, os.WriteFile(w.path(name), []byte(text), 0o666))
	return name
}

func (w *workspace) read(parts ...string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.path(parts...))
	testkit.NoError(w.t, err)
	return string(data)
}

// edit replaces the first occurrence of a phrase in a file.
func (w *workspace) edit(name, phrase, with string) {
	w.t.Helper()
	text := w.read(name)
	if !strings.Contains(text, phrase) {
		w.t.Fatalf("%s lacks %q:\n%s", name, phrase, text)
	}
	w.write(name, strings.Replace(text, phrase, with, 1))
}

// filesUnder returns the contents of the files under dir, by path.
func filesUnder(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	testkit.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

// table reads a CSV file into rows by column name.
func (w *workspace) table(parts ...string) []row {
	w.t.Helper()
	records, err := csv.NewReader(strings.NewReader(w.read(parts...))).ReadAll()
	testkit.NoError(w.t, err)
	rows := make([]row, len(records)-1)
	for i, record := range records[1:] {
		rows[i] = row{}
		for j, cell := range record {
			rows[i][records[0][j]] = cell
		}
	}
	return rows
}

type row map[string]string

// number is NaN for a cell that is empty or not a number.
func (r row) number(column string) float64 {
	value, err := strconv.ParseFloat(r[column], 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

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
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(w.lifetime, patience))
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

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	testkit.NoError(p.t, p.cmd.Process.Signal(signal))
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

// eventually waits for a condition that nothing announces.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	poll, deadline := time.NewTicker(5*time.Millisecond), time.After(patience)
	defer poll.Stop()
	for !holds() {
		select {
		case <-poll.C:
		case <-deadline:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// hears waits until a process has said something on stderr.
func (p *process) hears(phrase string) *process {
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

func (w *workspace) readIfThere(parts ...string) string {
	data, _ := os.ReadFile(w.path(parts...)) // nothing is the right answer for a missing file
	return string(data)
}

func (w *workspace) storedSummary(out string) *result.Summary {
	w.t.Helper()
	s, err := result.ReadSummary(w.path(out))
	testkit.NoError(w.t, err)
	return s
}
