package experiment

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/internal/logs"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/internal/testkit/scenarios"
	"github.com/psimesh/psimesh/internal/transport"
)

// hangTimeout is reached only by a run that hangs.
const hangTimeout = 2 * time.Minute

func TestRandomScenariosGiveOneResultAnywhereOrAreRefused(t *testing.T) {
	count, seed := scenarios.Asked(t, 12)
	var ran, refused, diverged, resumed int
	for ; ran < count; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			ran++
			got := checkEverywhere(t, scenarios.DrawAny(seed), rand.New(rand.NewPCG(seed, 0)))
			if got.refusal != nil {
				t.Log("refused:", got.refusal)
				ran--
				refused++
			}
			if got.status == result.Diverged {
				diverged++
			}
			if got.resumedFrom > 0 {
				t.Log("resumed from round", got.resumedFrom)
				resumed++
			}
		})
		if refused > 20+ran {
			t.Fatalf("%d scenarios were refused, and only %d ran", refused, ran)
		}
	}
	t.Logf("%d ran, of which %d diverged and %d were resumed from a checkpoint; %d more were refused", ran, diverged, resumed, refused)
	if resumed < ran/4 {
		t.Error("too few were interrupted on their way")
	}
}

func TestScenariosThatOnceGaveSeveralResults(t *testing.T) {
	for name, keys := range map[string]string{
		"the notes of the plan":   "graph: {kind: ring, agents: 6}, strategy: exact-diffusion, faults: [{kind: time-varying, turns: 2}]",
		"damping on a sequence":   "graph: {kind: exponential, agents: 6, one_peer: true}, coping: {damping: always}, faults: [{kind: loss, probability: 0.6, from_round: 2}]",
		"packed bits in groups":   "graph: {kind: ring, agents: 4}, trials: 17, trial_groups: 2, compression: {kind: quantise, bits: 1}, deadline: 21.2ms, network: {bandwidth: 1kbit/s}",
		"rounds that keep a pace": "graph: {kind: ring, agents: 4}, clock: simulated, pace: 100ms, network: {compute: 10ms}, faults: [{kind: cut, agents: [1], from: 2s}]",
	} {
		t.Run(name, func(t *testing.T) {
			drawn := scenarios.Scenario{YAML: "{rounds: 400, " + keys + "}"}
			testkit.NoError(t, checkEverywhere(t, drawn, rand.New(rand.NewPCG(0, 0))).refusal)
		})
	}
}

// checked is what became of a scenario.
type checked struct {
	refusal     error
	status      string
	resumedFrom int // 0 if the run ended before the interruption could act
}

// checkEverywhere runs a scenario in memory, over NATS on several hosts, and interrupted and resumed.
func checkEverywhere(t *testing.T, drawn scenarios.Scenario, choices *rand.Rand) (c checked) {
	path, err := drawn.Write(t.TempDir())
	testkit.NoError(t, err)
	defer func() {
		if t.Failed() {
			t.Log("\n", drawn.YAML)
		}
	}()
	run := func(assignments ...string) invocation {
		return func(ctx context.Context, r *Runner) (*result.Summary, error) {
			s, err := Open(path)
			testkit.NoError(t, err)
			for _, assignment := range assignments {
				testkit.NoError(t, s.Set("the test", assignment))
			}
			useCores(t, []int{1, 2, 8}[choices.IntN(3)])
			return r.Run(ctx, s, t.TempDir())
		}
	}
	inMemory := launch.Options{Transport: launch.Memory}
	want, err := invoke(t, inMemory, 0, run())
	if err != nil {
		if !strings.Contains(err.Error(), filepath.Base(path)) {
			t.Errorf("the refusal does not say where: %v", err)
		}
		return checked{refusal: err}
	}
	c.status = want.Status
	if notes := strings.Join(want.Notes, " "); strings.Contains(notes, "dry run") {
		t.Errorf("the rounds did not take the times that were foreseen: %s", notes)
	}

	if strings.Contains(drawn.YAML, "trial_groups") {
		ungrouped, err := invoke(t, inMemory, 0, run("trial_groups=1"))
		testkit.NoError(t, err)
		if !bytes.Equal(readIfThere(t, ungrouped.Folder, result.EstimatesFile), readIfThere(t, want.Folder, result.EstimatesFile)) {
			t.Error("the groups of trials change the estimates")
		}
	}

	onHosts := launch.Options{Transport: launch.NATS, Hosts: 2 + choices.IntN(3), CheckpointPeriod: time.Millisecond}
	got, err := invoke(t, onHosts, 0, run())
	testkit.NoError(t, err)
	wantSame(t, "over NATS", got, want)

	places := []launch.Options{inMemory, inMemory, {Transport: launch.Memory, Hosts: 3}, {Transport: launch.NATS}}
	// The fourth order is about the first that lets agents run, and the next ones each give them more rounds.
	got, err = invoke(t, places[choices.IntN(len(places))], 4+choices.IntN(4), run())
	testkit.NoError(t, err)
	if got.Status == result.Interrupted {
		c.resumedFrom = got.Rounds
	}
	got, err = invoke(t, places[choices.IntN(len(places))], 0, func(ctx context.Context, r *Runner) (*result.Summary, error) {
		return r.Resume(ctx, got.Folder)
	})
	testkit.NoError(t, err)
	wantSame(t, fmt.Sprint("resumed from round ", c.resumedFrom), got, want)
	return c
}

type invocation func(context.Context, *Runner) (*result.Summary, error)

// invoke is one command on a mesh of its own. If orders is not 0, it is interrupted once the first host has been sent so many.
func invoke(t *testing.T, mesh launch.Options, orders int, do invocation) (*result.Summary, error) {
	t.Helper()
	ctx, interrupt := context.WithTimeout(t.Context(), hangTimeout)
	defer interrupt()
	mesh.Kinds, mesh.Logs = agent.AllKinds(agent.Kinds{}, false), &logs.Hub{}
	if orders > 0 {
		mesh.WrapBus = func(role string, bus transport.Bus) transport.Bus {
			if role != deploy.Coordinator {
				return bus
			}
			return &orderCounter{Bus: bus, limit: int64(orders), reached: interrupt}
		}
	}
	r := &Runner{Mesh: mesh, SkipFigures: true}
	defer r.Close(nil)
	s, err := do(ctx, r)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		t.Fatalf("the run hangs on %s with %d hosts", mesh.Transport, mesh.Hosts)
	case errors.Is(err, ErrFailed):
		t.Fatal(err)
	case err == nil && s.Status == result.Failed:
		t.Fatalf("the run failed on %s with %d hosts: %s", mesh.Transport, mesh.Hosts, s.Error)
	}
	return s, err
}

type orderCounter struct {
	transport.Bus
	sent    atomic.Int64
	limit   int64
	reached func()
}

func (c *orderCounter) Publish(subject string, data []byte) error {
	if strings.HasSuffix(subject, ".orders.host.0") && c.sent.Add(1) == c.limit {
		c.reached()
	}
	return c.Bus.Publish(subject, data)
}

func wantSame(t *testing.T, how string, got, want *result.Summary) {
	t.Helper()
	figures, wanted := figuresOf(t, *got), figuresOf(t, *want)
	for i := range min(len(figures), len(wanted)) {
		if figures[i] != wanted[i] {
			t.Errorf("%s, line %d of the summary is\n%s\nwant\n%s", how, i+1, figures[i], wanted[i])
			break
		}
	}
	for _, name := range []string{result.CurvesFile, result.EstimatesFile, result.LinksFile, "taps.csv", "taps.npy"} {
		if !bytes.Equal(readIfThere(t, got.Folder, name), readIfThere(t, want.Folder, name)) {
			t.Errorf("%s, %s differs", how, name)
		}
	}
}

// figuresOf returns the lines of a summary, without what depends on the machine.
func figuresOf(t *testing.T, s result.Summary) []string {
	s.RoundsPerSecond = 0
	s.Messages = new(*s.Messages)
	s.Messages.Resent = 0
	text, err := json.MarshalIndent(s, "", " ")
	testkit.NoError(t, err)
	return strings.Split(string(text), "\n")
}

func readIfThere(t *testing.T, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if !errors.Is(err, fs.ErrNotExist) {
		testkit.NoError(t, err)
	}
	return data
}
