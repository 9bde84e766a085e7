package launch

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/logs"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// attempt is one scenario with its folder, which can be run in several parts.
type attempt struct {
	t       *testing.T
	kinds   agent.Kinds
	text    string
	dir     string
	replays string
	// rule, if set, wraps the scenario's rule for the weights, and watch sees the run while it goes on.
	rule  func(weights.Rule) weights.Rule
	watch func(*Live) (stop func())
}

func newAttempt(t *testing.T, text string) *attempt {
	return &attempt{t: t, text: text, dir: t.TempDir(), kinds: agent.AllKinds(agent.Kinds{}, false)}
}

func (x *attempt) plan() *planner.Plan {
	x.t.Helper()
	d, err := scenario.Read(strings.NewReader(x.text), "test.yaml")
	testkit.NoError(x.t, err)
	s, err := d.Decode(x.kinds)
	testkit.NoError(x.t, err)
	if x.rule != nil {
		s.Weights.Value = x.rule(s.Weights.Value)
	}
	p, err := planner.Make(x.t.Context(), s, planner.Options{Files: scenario.Disk{}})
	testkit.NoError(x.t, err)
	return p
}

// run goes on from the folder's latest checkpoint, if it has one.
func (x *attempt) run(ctx context.Context, options Options) (*result.Summary, result.Outcome) {
	x.t.Helper()
	p := x.plan()
	folder, err := result.Open(x.dir)
	if err != nil {
		folder, err = result.Create(x.dir, "")
		testkit.NoError(x.t, err)
		testkit.NoError(x.t, folder.WritePlan(p))
	}
	defer func() { testkit.NoError(x.t, folder.Close()) }()
	from, err := folder.LatestCheckpoint(func(remark string) { x.t.Error(remark) })
	testkit.NoError(x.t, err)

	options.Kinds = x.kinds
	options.Logs = &logs.Hub{Console: io.Discard}
	options.HostTick = cmp.Or(options.HostTick, 2*time.Millisecond)
	mesh, err := Start(options)
	testkit.NoError(x.t, err)
	defer mesh.Close(nil)
	return mesh.Run(ctx, Experiment{Plan: p, Folder: folder, From: from, SkipFigures: true, Replays: x.replays}, x.watch)
}

// complete is run for a run that must complete.
func (x *attempt) complete(options Options) (*result.Summary, result.Outcome) {
	x.t.Helper()
	s, outcome := x.run(x.t.Context(), options)
	if s.Status != result.Completed {
		x.t.Fatalf("the run is %s: %s", s.Status, s.Error)
	}
	return s, outcome
}

var lastColumn = regexp.MustCompile(`(?m),[^,\n]*$`)

// sameAs demands the same bits in the files that hold results.
func (x *attempt) sameAs(other *attempt) {
	x.t.Helper()
	for _, name := range []string{result.CurvesFile, result.EstimatesFile, result.LinksFile} {
		mine, err := os.ReadFile(filepath.Join(x.dir, name))
		testkit.NoError(x.t, err)
		theirs, err := os.ReadFile(filepath.Join(other.dir, name))
		testkit.NoError(x.t, err)
		// Of a run on the wall clock and one in lockstep, only the first has a time axis.
		if bytes.Contains(mine, []byte(",seconds\n")) && !bytes.Contains(theirs, []byte(",seconds\n")) {
			mine = lastColumn.ReplaceAll(mine, nil)
		}
		if !slices.Equal(mine, theirs) {
			x.t.Errorf("%s differs", name)
		}
	}
}

// interceptor is a bus that lets a test see or change what a role publishes.
type interceptor struct {
	transport.Bus
	publish func(bus transport.Bus, subject string, data []byte) error
}

func (m interceptor) Publish(subject string, data []byte) error {
	return m.publish(m.Bus, subject, data)
}

func intercept(publish func(bus transport.Bus, subject string, data []byte) error) func(string, transport.Bus) transport.Bus {
	return func(_ string, bus transport.Bus) transport.Bus { return interceptor{bus, publish} }
}

func frameHeader(subject string, data []byte) (h proto.Header, isFrame bool) {
	isFrame = strings.Contains(subject, ".psi.") && h.Read(data)
	return h, isFrame
}
