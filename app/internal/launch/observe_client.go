package launch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/psimesh/psimesh/internal/request"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/observer"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

const (
	grantPeriod = 100 * time.Millisecond
	// A tap is given up once the run has been past its round for so many grant periods.
	latePeriods = 5
	// A run is asked for so long before its end is suspected, and may be silent for so many such calls.
	grantTimeout = time.Second
	silentCalls  = 30
)

// ErrSilent ends an observation whose run no longer answers.
var ErrSilent = errors.New("the run no longer answers")

// Observation follows a running job's taps from outside. It gets them only
// against credit, so that it can neither slow the run nor change it.
type Observation struct {
	Taps plan.Observer
	// Known is what the job last told of its faults, which may have changed since Taps.
	Known plan.Observer

	remote      *Remote
	grantRounds int
	watch       proto.Watch // the last one granted
}

// Observe asks a job what an observer may know of it.
func Observe(ctx context.Context, r *Remote, request ObserveRequest) (*Observation, error) {
	taps, err := Call[plan.Observer](ctx, r, observeOpen, request)
	if err != nil {
		return nil, err
	}
	state, roundBytes := taps.Taps == plan.TapsState, 0
	for _, dim := range taps.Dims {
		roundBytes += tapBytes(dim, taps.Trials, state)
	}
	rounds := maxCreditBytes / grantsInCredit / roundBytes
	if rounds < minGrantRounds || tapBytes(slices.Max(taps.Dims), taps.Trials, state) > r.Bus.MaxPayload() {
		return nil, fmt.Errorf("a round of these taps is %d KiB, too much to follow from outside; "+
			"tap fewer agents, use --taps psi, or give the scenario an observer", roundBytes>>10)
	}
	watch := proto.Watch{ID: rand.Uint64() | 1, Agents: taps.Agents, State: state, To: taps.FromRound - 1}
	return &Observation{Taps: taps, Known: taps, remote: r, grantRounds: rounds, watch: watch}, nil
}

// Follow hands whole rounds to use, in rising order and perhaps with gaps, until
// the run ends or ctx does. It asks ended whether a run that does not answer is over.
func (o *Observation) Follow(ctx context.Context, ended func() bool, use func(round int, psi, w [][]float64)) error {
	queue := make(chan *transport.Message, grantsInCredit*o.grantRounds*len(o.Taps.Agents))
	unsubscribe, err := o.remote.Bus.Subscribe(queue, o.remote.Subjects.Watch(o.watch.ID))
	if err != nil {
		return err
	}
	defer unsubscribe()
	f := &followState{Observation: o, Follower: observer.NewFollower(o.Taps, use), queue: queue}
	for tick := time.Tick(grantPeriod); err == nil && (!f.over || f.Awaited() > 0); {
		if f.hasCredit() && !f.refused {
			err = f.ask(ctx, ended)
			continue
		}
		select {
		case message := <-queue:
			err = f.Add(message.Data)
		case <-tick:
			if err = f.ask(ctx, ended); err == nil {
				err = f.giveUpLate()
			}
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if ctx.Err() != nil {
		// Asking for no rounds tells of the faults added since the last grant. A run that has ended cannot tell.
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), grantTimeout)
		defer cancel()
		_, _ = o.call(last, proto.Watch{From: 1})
		return nil
	}
	return errors.Join(err, f.giveUp(math.MaxInt))
}

// call asks for a grant, and keeps what it tells of the faults.
func (o *Observation) call(ctx context.Context, wanted proto.Watch) (grant, error) {
	g, err := request.Call[grant](ctx, o.remote.Bus, o.remote.Subjects, observeGrant, grantRequest{wanted, o.Taps.FromRound})
	if err == nil {
		o.Known = g.Known
	}
	return g, err
}

// followState is the state of one call of Follow.
type followState struct {
	*Observation
	*observer.Follower
	queue chan *transport.Message

	over, refused        bool
	silences, recoveries int
	round                int   // that the run has reached
	reached              []int // and that it had reached in the last few periods
}

func (f *followState) hasCredit() bool {
	return !f.over && f.Awaited() <= (grantsInCredit-1)*f.grantRounds
}

// ask learns where the run is, and asks for more taps if there is credit.
func (f *followState) ask(ctx context.Context, ended func() bool) error {
	wanted := f.watch
	wanted.From = wanted.To + 1
	if f.hasCredit() {
		wanted.To += f.grantRounds
	}
	call, cancel := context.WithTimeout(ctx, grantTimeout)
	defer cancel()
	g, err := f.call(call, wanted)
	switch {
	case err == nil && g.Recoveries != f.recoveries:
		f.recoveries = g.Recoveries
		f.over = false
		f.reached = nil
		if f.Awaited() > 0 {
			f.watch.To = f.Cancel() - 1
			return nil
		}
		fallthrough
	case err == nil:
		f.silences = 0
		f.round = g.Round
		f.over = f.over || g.Over
		f.refused = g.From == 0
	case call.Err() == nil || ctx.Err() != nil:
		return err
	case ended():
		f.over = true
		return f.giveUp(math.MaxInt)
	case f.silences == silentCalls:
		return ErrSilent
	default:
		// The request may have been granted all the same, so the next must not add to it.
		f.silences++
		f.refused = true
		g.From, g.To = wanted.From, wanted.To
	}
	if g.From > 0 && g.From <= g.To {
		f.watch.To = g.To
		f.Expect(g.From, g.To)
	}
	return nil
}

func (f *followState) giveUpLate() error {
	f.reached = append(f.reached, f.round)
	if len(f.reached) <= latePeriods {
		return nil
	}
	late := f.reached[0]
	f.reached = f.reached[1:]
	return f.giveUp(late)
}

// giveUp first takes in what has come, so that only what was lost is given up.
func (f *followState) giveUp(last int) error {
	for range len(f.queue) {
		if err := f.Add((<-f.queue).Data); err != nil {
			return err
		}
	}
	f.GiveUp(last)
	return nil
}
