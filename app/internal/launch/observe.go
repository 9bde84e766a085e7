package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/coordinator"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/request"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// The requests of an outside observer.
const (
	observeOpen  = "observe.open"  // an ObserveRequest, answered with its plan.Observer
	observeGrant = "observe.grant" // a grantRequest, answered with a grant
)

const (
	// maxCreditBytes bounds the taps that an outside observer may be owed. A broker
	// holds them all without slowing any publisher, should the observer stop reading.
	maxCreditBytes = 24 << 20
	grantsInCredit = 3
	// messageBytes is a generous size for a message without its values.
	messageBytes = 160
	// A grant shorter than this would hold hardly a window of lags.
	minGrantRounds = 10
)

// ObserveRequest is a scenario's observer section, for a run that has begun.
type ObserveRequest struct {
	Names             []section.Name
	Count             int
	Taps, Estimator   string
	FromRound, Window int
	Level             float64
}

// grantRequest asks for taps on behalf of an observer that began at FromRound.
type grantRequest struct {
	proto.Watch
	FromRound int
}

// grant answers a request for taps. Its watch is empty if none was asked for, or none can be given now.
type grant struct {
	From, To   int
	Round      int  // that the run has reached
	Recoveries int  // each cancels the grants before it
	Over       bool // no later round will be granted
	// Known is what the observer would be told of the faults now.
	Known plan.Observer
}

func (l *Live) observeHandlers() request.Handlers {
	return request.Handlers{observeOpen: request.Handle(l.openObserver), observeGrant: request.Handle(l.grantTaps)}
}

func (l *Live) openObserver(_ context.Context, r ObserveRequest) (*plan.Observer, error) {
	if r.Count < 0 {
		return nil, fmt.Errorf("cannot tap %d agents", r.Count)
	}
	taps, err := l.Plan.PlanObserver(&scenario.Observer{
		Agents: scenario.Taps{Names: r.Names, Count: r.Count},
		Taps:   r.Taps, Estimator: r.Estimator, FromRound: r.FromRound, Level: r.Level, Window: r.Window,
	})
	if err == nil && l.rounds() > 0 && taps.FromRound > l.rounds() {
		err = fmt.Errorf("the transient lasts until round %d, after the run's end at %d; --from-round starts sooner", taps.FromRound, l.rounds())
	}
	return taps, err
}

// rounds is 0 for a run that goes on until it is stopped.
func (l *Live) rounds() int { return int(l.Plan.Scenario.Rounds) }

// tapBytes returns the size of one round's message from an agent of the given size.
func tapBytes(dim, trials int, state bool) int {
	if state {
		dim *= 2
	}
	return messageBytes + 8*dim*trials
}

func (l *Live) grantTaps(ctx context.Context, r grantRequest) (grant, error) {
	w := r.Watch
	now := l.Snapshot()
	g := grant{Round: now.Round, Recoveries: now.Recoveries, Known: l.Plan.KnownFrom(r.FromRound)}
	if w.To < w.From {
		return g, nil
	}
	if w.ID == 0 || w.From < 1 || len(w.Agents) == 0 || slices.Min(w.Agents) < 0 || slices.Max(w.Agents) >= len(l.Plan.Agents) {
		return g, errors.New("the request for taps names no agents of this run")
	}
	roundBytes := 0
	for _, agent := range w.Agents {
		roundBytes += tapBytes(l.Plan.Agents[agent].Shard.Dim, l.Plan.Scenario.Trials, w.State)
	}
	if w.To-w.From >= maxCreditBytes/grantsInCredit/roundBytes {
		return g, errors.New("the request for taps is beyond an observer's credit")
	}
	w, err := l.Watch(ctx, w)
	g.Over = errors.Is(err, coordinator.ErrOver)
	if err != nil {
		return g, nil //nolint:nilerr // a run that is recovering grants nothing, and is asked again
	}
	g.From, g.To = w.From, w.To
	if l.rounds() > 0 && w.To >= l.rounds() {
		g.To, g.Over = l.rounds(), true
	}
	return g, nil
}
