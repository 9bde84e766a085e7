package scenario

import (
	"encoding/json"
	"math"
	"reflect"

	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// Observer is the scenario's observer section.
type Observer struct {
	Agents    Taps    `json:"agents,omitzero" doc:"a list of names, all, or a count, by default 20: a larger count adds to the same draw"`
	Taps      string  `json:"taps" enum:"state,psi" doc:"psi is what an eavesdropper gets; state adds w"`
	Estimator string  `json:"estimator" doc:"auto picks the one whose assumptions hold"`
	FromRound int     `json:"from_round,omitempty" min:"1" doc:"the first round used; by default once the transient has surely died"`
	Level     float64 `json:"level" above:"0" max:"0.5" doc:"the chance of any false link"`
	Window    int     `json:"window,omitempty" min:"1" doc:"the step, in rounds, of the search for links that appear or vanish; by default as short as the taps allow"`
	Record    string  `json:"record,omitempty" enum:"csv,npy" doc:"keep the taps in the run folder, as taps.csv or taps.npy, which psimesh infer reads"`
}

// DefaultObserver returns the section's defaults.
func DefaultObserver() Observer {
	return Observer{Taps: plan.TapsState, Estimator: "auto", Level: 0.001}
}

// Taps are the tapped agents: those named, or else a count, where 0 leaves it to the planner.
type Taps struct {
	Names []section.Name
	Count int
}

// AllAgents is the Count for the word all.
const AllAgents = math.MaxInt

// MarshalJSON writes the form that UnmarshalJSON reads.
func (t Taps) MarshalJSON() ([]byte, error) {
	switch {
	case t.Names != nil:
		return json.Marshal(t.Names)
	case t.Count == AllAgents:
		return json.Marshal("all")
	case t.Count == 0:
		return json.Marshal(nil)
	}
	return json.Marshal(t.Count)
}

// UnmarshalJSON reads a count, a list of names or the word all.
func (t *Taps) UnmarshalJSON(data []byte) error {
	n, err := parse(string(data), &source{name: "the taps"})
	if err != nil || n.form == null {
		return err
	}
	return t.read(n, "")
}

const tooFewTaps = "want at least two agents: a count, a list of names such as [a, b], or all"

func (t *Taps) read(n *node, path string) error {
	*t = Taps{}
	switch {
	case n.form == list && len(n.items) >= 1:
		return decoder{}.decodeList(n, reflect.ValueOf(&t.Names).Elem(), path, "")
	case n.form == scalar && sameWord(n.text, "all"):
		t.Count = AllAgents
	case decodeScalar(n, reflect.ValueOf(&t.Count).Elem(), `min:"2"`) != nil:
		return n.place.errorf(path, tooFewTaps)
	}
	return nil
}
