// Package scenario reads scenarios, strictly and with errors that point at the
// line, and writes them back with every default filled in.
//
// It is not a supported API.
package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"
	"strings"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/internal/network"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/proto/section"
)

// Scenario is one experiment. Sections whose default depends on others stay
// empty until the planner fills them in.
type Scenario struct {
	Seed        uint64                          `json:"seed" doc:"all randomness follows from it"`
	Rounds      Rounds                          `json:"rounds" doc:"how many rounds to run, or forever"`
	Duration    *section.Duration               `json:"duration,omitempty" doc:"instead of rounds, how long to run, such as 60s; it needs a pace or the simulated clock"`
	Trials      int                             `json:"trials" min:"1" max:"1000000" doc:"Monte-Carlo trials, which advance together"`
	TrialGroups int                             `json:"trial_groups,omitempty" min:"1" max:"256" doc:"into how many groups the trials are split, each of which can have a core; it changes the digest, but no estimate. By default as many as are worth it"`
	ScoreEvery  int                             `json:"score_every,omitempty" min:"1" doc:"rounds between the first points of the curves of loss, accuracy and disagreement, rounded up to a power of two; by default the task chooses, or 1 for a goal on such a curve"`
	Graph       section.Choice[graph.Source]    `json:"graph" required:"true" doc:"the network, such as {kind: ring, agents: 10} or {file: net.graphml}"`
	Groups      section.Groups                  `json:"groups,omitempty" doc:"names for sets of agents, such as {eu: [0..9]}, to use in lists of agents and in values for each agent"`
	Task        section.Choice[learn.Task]      `json:"task" doc:"what the agents learn"`
	Subspace    section.Choice[subspace.Source] `json:"subspace" doc:"where the estimates, stacked, must lie"`
	Weights     section.Choice[weights.Rule]    `json:"weights" doc:"the combination weights; metropolis for consensus, else least-error"`
	Strategy    section.Choice[learn.Strategy]  `json:"strategy" doc:"how the agents learn together"`
	Compression section.Choice[agent.Codec]     `json:"compression,omitempty" doc:"how frames are made smaller"`
	Observer    *Observer                       `json:"observer,omitempty" doc:"taps some agents and recovers their links"`
	Network     *network.Section                `json:"network,omitempty" doc:"how long agents compute and frames travel"`
	Clock       string                          `json:"clock" enum:"lockstep,realtime,simulated" doc:"lockstep waits for every frame; realtime closes a round at its deadline; simulated counts the time of the network without waiting it out, and is the default wherever lockstep would keep no time for a network or asynchronous agents"`
	Pace        section.Duration                `json:"pace,omitempty" doc:"the period of a round, or the tick of asynchronous agents; without it, as fast as possible"`
	Deadline    section.Duration                `json:"deadline,omitempty" doc:"how long after a round's start agents wait for their neighbours; on the wall clock by default the pace"`
	Faults      []section.Choice[fault.Fault]   `json:"faults,omitempty" doc:"the faults to inject"`
	Coping      fault.Coping                    `json:"coping" doc:"how agents deal with faults"`
	Goal        Expectations                    `json:"goal,omitempty" doc:"a level of one or more curves, such as {held_out_accuracy: 0.9} or {msd_db: -20}; the summary says when it was first reached"`
	Expect      Expectations                    `json:"expect,omitempty" doc:"bounds on figures of the summary; one that fails gives exit code 1"`

	document *Document
	decoder  decoder
	kinds    agent.Kinds
}

// The clocks.
const (
	Lockstep  = "lockstep"
	Realtime  = "realtime"
	Simulated = "simulated"
)

const defaultSeed = 1

func defaults(kinds agent.Kinds) (*Scenario, error) {
	s := &Scenario{Seed: defaultSeed, Rounds: 2000, Trials: 1, Clock: Lockstep, Coping: fault.DefaultCoping(), decoder: newDecoder(kinds), kinds: kinds}
	var errs [3]error
	s.Task, errs[0] = kinds.Tasks.Choose("lms")
	s.Strategy, errs[1] = kinds.Strategies.Choose("atc")
	s.Subspace, errs[2] = subspace.Kinds.Choose("consensus")
	return s, errors.Join(errs[:]...)
}

// Decode reads the document strictly. It must be of one run, such as a [Variant].
func (d *Document) Decode(kinds agent.Kinds) (*Scenario, error) {
	grid, err := d.Grid()
	if err != nil {
		return nil, err
	}
	if grid.Compares() {
		return nil, place{source: d.root.place.source}.errorf("", "this is a comparison of %d runs, and one run is wanted here", grid.Runs())
	}
	only, err := grid.Variant(0)
	if err != nil {
		return nil, err
	}
	s, err := defaults(kinds)
	if err != nil {
		return nil, err
	}
	s.document = only.Document
	if err := s.decoder.readGroups(s.document.root); err != nil {
		return nil, err
	}
	return s, s.decoder.decodeStruct(s.document.root, reflect.ValueOf(s).Elem(), "")
}

// DecodeFault reads one entry of the faults list, such as {kind: loss, probability: 0.2}.
func (s *Scenario) DecodeFault(text string) (section.Choice[fault.Fault], error) {
	var choice section.Choice[fault.Fault]
	n, err := parse(text, &source{name: "the fault", dir: ".", lines: strings.Split(text, "\n")})
	if err != nil {
		return choice, err
	}
	return choice, s.decoder.decodeChoice(n, reflect.ValueOf(&choice).Elem(), "", s.decoder.choosers[reflect.TypeOf(choice)])
}

// Given reports whether the user wrote the dotted key.
func (s *Scenario) Given(key string) bool {
	n, found := s.document.root.nearest(key)
	return found && n.form != null
}

// Kinds returns the tables that the scenario was read with.
func (s *Scenario) Kinds() agent.Kinds { return s.kinds }

// Name returns the name of the scenario's document.
func (s *Scenario) Name() string { return s.document.Name }

// Locate adds a line to an error that blames a key.
func (s *Scenario) Locate(err error) error { return s.document.Locate(err) }

// Disk opens a decoded scenario's files.
type Disk struct{}

// Open implements section.Files.
func (Disk) Open(name section.File) (io.ReadCloser, error) { return os.Open(string(name)) }

// Rounds is a count, or Forever.
type Rounds int

// Forever makes a run go on until it is stopped.
const Forever Rounds = 0

// MaxRounds is what a frame's header can count.
const MaxRounds = math.MaxInt32

// MarshalJSON writes the form that UnmarshalJSON reads.
func (r Rounds) MarshalJSON() ([]byte, error) {
	if r == Forever {
		return json.Marshal("forever")
	}
	return json.Marshal(int(r))
}

// UnmarshalJSON reads a count or the word forever.
func (r *Rounds) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `"`)
	if strings.EqualFold(text, "forever") {
		*r = Forever
		return nil
	}
	if err := decodeNumber(text, reflect.ValueOf(r).Elem(), reflect.StructTag(fmt.Sprintf(`min:"1" max:"%d"`, MaxRounds))); err != nil {
		return fmt.Errorf("%w (or forever)", err)
	}
	return nil
}
