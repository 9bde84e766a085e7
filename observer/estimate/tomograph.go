package estimate

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/observer/internal/moments"
	"github.com/psimesh/psimesh/proto/plan"
)

// Tomograph estimates links from taps. Its memory depends on their number and
// only on the logarithm of the rounds. It is not safe for concurrent use.
type Tomograph struct {
	taps plan.Observer
	layout
	chosen *estimator
	window int

	state
	heard  []bool
	vector [1][]float64
	energy [1]float64
}

// state is what a checkpoint holds.
type state struct {
	// Start is the first round of this run of the system, and Last the latest.
	// Both mean something only once Offered, the rounds so far, is above 0.
	Start, Last, Offered int
	Restarted            bool
	Runs                 int
	// Present marks the taps that were heard in the last round.
	Present []bool
	// Origins are the first values seen, by channel and group, or NaN.
	Origins []float64

	Stream *moments.Stream
	// Block holds the drained windows since the round BlockFrom.
	Block     *moments.Sums
	BlockFrom int
	Pools     []pool

	Bursts       *bursts // for an estimator of recorded series
	Watch        watch
	TapChanges   []Change
	History      []Snapshot
	Used         int // the windows in closed blocks
	NextSnapshot int // in samples
}

const (
	firstSnapshot = 500
	maxTapChanges = 1000
	// Squares of larger values could overflow once summed.
	maxEnergy = 1e200
)

// NewTomograph returns a tomograph that has seen nothing.
func NewTomograph(o plan.Observer) (*Tomograph, error) {
	if err := Check(o); err != nil {
		return nil, err
	}
	t := &Tomograph{taps: o, layout: newLayout(o), heard: make([]bool, len(o.Names))}
	t.chosen = choose(o)
	t.window = windowRounds(o, t.layout)
	t.state = state{
		Present:      slices.Repeat([]bool{true}, len(o.Names)),
		Origins:      slices.Repeat([]float64{math.NaN()}, t.Channels*t.Groups),
		Stream:       moments.NewStream(t.Shape),
		Block:        moments.NewSums(t.Shape),
		NextSnapshot: firstSnapshot,
	}
	if t.Trend {
		t.Bursts = newBursts(t.layout)
	}
	return t, nil
}

// Add takes in one round: for each tap its ψ and, with state taps, its w, laid
// out as V[d*Trials+trial]. A tap is silent if its slice is nil or holds a value
// that is no number. Rounds must rise, but may have gaps; those before FromRound
// are ignored. The slices are not kept.
func (t *Tomograph) Add(round int, psi, w [][]float64) {
	if round < t.taps.FromRound || t.Offered > 0 && round <= t.Last {
		return
	}
	for tap := range t.heard {
		t.heard[tap] = true
	}
	t.listen(psi)
	if t.withW {
		t.listen(w)
	}
	if t.Bursts != nil {
		if t.Restarted || round != t.Last+1 {
			t.Bursts.forget()
		}
		t.Bursts.add(psi, t.heard)
	}
	t.arrive(round)
	t.put(0, psi)
	if t.withW {
		t.put(t.Channels/2, w)
	}
	t.Stream.Advance(round - t.Start)

	rounds := t.Block.Rounds() + t.Stream.Pending()
	if samples := (t.Used + rounds) * t.Groups * t.Lanes; samples >= t.NextSnapshot {
		r := t.estimate()
		t.History = append(t.History, Snapshot{r.Samples, round, r.Verdict, r.Outline(), r.Granger.Outline()})
		t.NextSnapshot = 2 * samples
	}
	if rounds >= t.window {
		t.closeBlock(round + 1)
	}
}

// Restart says that the rounds to come are another run of the same system, with
// means and trends of their own. Their numbers must still rise.
func (t *Tomograph) Restart() {
	t.Stream.Break(t.Block)
	t.closeBlock(t.Last + 1)
	for _, p := range t.Pools {
		p.Sums.Centre()
	}
	for i := range t.Origins {
		t.Origins[i] = math.NaN()
	}
	t.Restarted = true
}

// arrive notes a gap before the round, or a change in who is heard.
func (t *Tomograph) arrive(round int) {
	switch {
	case t.Offered == 0 || t.Restarted:
		t.Start, t.BlockFrom, t.Restarted = round, round, false
		t.Runs++
	case round > t.Last+1:
		t.Stream.Break(t.Block)
		t.Offered += round - t.Last - 1
	}
	t.Last = round
	t.Offered++
	if slices.Equal(t.heard, t.Present) {
		return
	}
	t.Stream.Break(t.Block)
	t.closeBlock(round)
	for tap, heard := range t.heard {
		if heard != t.Present[tap] && len(t.TapChanges) < maxTapChanges {
			kind := Silent
			if heard {
				kind = Returned
			}
			t.TapChanges = append(t.TapChanges, Change{Kind: kind, From: tap, To: tap, Round: round})
		}
	}
	copy(t.Present, t.heard)
}

// listen counts as silent the taps whose values are absent, or no numbers.
func (t *Tomograph) listen(values [][]float64) {
	for tap, dim := range t.taps.Dims {
		if tap >= len(values) || len(values[tap]) != dim*t.Lanes {
			t.heard[tap] = false
			continue
		}
		energy := 0.0
		if v := values[tap]; len(v) <= kernel.Groups {
			energy = squares(v)
		} else {
			t.vector[0], t.energy[0] = v, 0
			kernel.AddProducts(t.energy[:], t.vector[:], t.vector[:])
			energy = t.energy[0]
		}
		if !(energy < maxEnergy) {
			t.heard[tap] = false
		}
	}
}

// put hands the stream the channels from offset on.
func (t *Tomograph) put(offset int, values [][]float64) {
	for tap, heard := range t.heard {
		first, end := offset+t.starts[tap], offset+t.starts[tap+1]
		if !heard {
			t.Stream.Omit(first, end)
			continue
		}
		origins := t.Origins[first*t.Groups : end*t.Groups]
		if math.IsNaN(origins[0]) {
			for i := range origins {
				origins[i] = values[tap][i*t.Lanes]
			}
		}
		t.Stream.Put(first, values[tap], origins)
	}
}

// closeBlock ends the block before the given round, and hands it to the watch and its pool.
func (t *Tomograph) closeBlock(next int) {
	t.Stream.Drain(t.Block)
	if t.Block.Rounds() > 0 {
		t.watchBlock(&t.Watch, t.Block)
		t.Used += t.Block.Rounds()
		t.Pools = deposit(t.Pools, t.Present, t.Block)
		t.Block = moments.NewSums(t.Shape)
	}
	t.BlockFrom = next
}

// MarshalBinary returns a checkpoint. A tomograph of the same taps that is
// restored from it goes on to the same bits.
func (t *Tomograph) MarshalBinary() ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(t.state)
	return b.Bytes(), err
}

// UnmarshalBinary restores a checkpoint into a tomograph from NewTomograph.
func (t *Tomograph) UnmarshalBinary(data []byte) error {
	var s state
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&s); err != nil {
		return fmt.Errorf("reading the observer's checkpoint: %w", err)
	}
	if s.Stream == nil || s.Block == nil || s.Stream.Shape != t.Shape || len(s.Present) != len(t.heard) {
		return fmt.Errorf("the observer's checkpoint is of other taps than these %d", len(t.heard))
	}
	t.state = s
	return nil
}
