package observer

import (
	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// Offline is an observer that is handed its taps directly, as in a journal's replay.
type Offline struct {
	Tomograph *estimate.Tomograph
	rounds    *assembler
}

// NewOffline returns one that has seen nothing.
func NewOffline(o plan.Observer) (*Offline, error) {
	tomograph, err := estimate.NewTomograph(o)
	return &Offline{tomograph, newAssembler(o, o.FromRound)}, err
}

// Add takes a tap, and keeps its slices.
func (o *Offline) Add(t proto.Tap) { o.rounds.addTap(t) }

// Through says that no more taps will come up to round.
func (o *Offline) Through(round int) { o.rounds.popThrough(round, o.Tomograph.Add) }
