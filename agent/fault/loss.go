package fault

import (
	"fmt"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/section"
)

// Loss discards frames. With a burst length it is the Gilbert–Elliott channel:
// a chain that stays in its bad state for Burst rounds on average, and is there
// for the share of the time that makes the overall loss equal Probability.
type Loss struct {
	Window
	LinkScope
	Probability   float64 `json:"probability" min:"0" max:"1" required:"true" doc:"the share of frames lost"`
	Burst         float64 `json:"burst,omitempty" min:"1" doc:"the mean length of a burst, in rounds; by default losses are independent"`
	InBurst       float64 `json:"in_burst" min:"0" max:"1" doc:"the share of frames lost during a burst"`
	BetweenBursts float64 `json:"between_bursts,omitempty" min:"0" max:"1" doc:"the share of frames lost between bursts"`
}

// Describe implements Describer.
func (l *Loss) Describe() string {
	text := percent(l.Probability) + " of the frames are lost"
	if l.Burst > 0 {
		text += fmt.Sprintf(", in bursts of %g rounds on average", l.Burst)
	}
	return text
}

// Disturbs implements Fault.
func (*Loss) Disturbs() learn.Disturbance { return learn.Staleness }

// Validate implements section.Validator.
func (l *Loss) Validate() error {
	switch {
	case l.Burst == 0 && (l.InBurst != 1 || l.BetweenBursts != 0):
		return section.Errorf("burst", "in_burst and between_bursts need the mean length of a burst, such as burst: 20")
	case l.Probability < l.BetweenBursts || l.Probability > l.InBurst:
		return section.Errorf("probability", "%g is not within between_bursts (%g) and in_burst (%g)", l.Probability, l.BetweenBursts, l.InBurst)
	case l.Remembers() && l.onset() > 1+1e-9:
		return section.Errorf("burst", "bursts of %g rounds cannot lose a share of %g; use a burst of at least %.4g", l.Burst, l.Probability, l.Burst*l.onset())
	}
	return nil
}

// Remembers implements Rememberer. At either extreme the chain never moves.
func (l *Loss) Remembers() bool {
	return l.Burst > 0 && l.BetweenBursts < l.Probability && l.Probability < l.InBurst
}

func (l *Loss) badShare() float64 {
	return (l.Probability - l.BetweenBursts) / (l.InBurst - l.BetweenBursts)
}

// onset is the chance that a burst starts in a round between bursts.
func (l *Loss) onset() float64 { return l.badShare() / (1 - l.badShare()) / l.Burst }

// Pass implements Passer.
func (l *Loss) Pass(f *Frame) {
	if l.Remembers() {
		l.passInBursts(f)
		return
	}
	losses, p := int32(0), l.Probability
	draws := f.Uniforms(len(f.Delay))
	for lane, delay := range f.Delay[:len(draws)] {
		delay |= num.Bit[int32](draws[lane] < p) << lostBit
		f.Delay[lane] = delay
		losses += delay >> lostBit
	}
	f.lostIn(int(losses))
}

func (l *Loss) passInBursts(f *Frame) {
	// A chain's state is 0 before its first frame, then 1 if good and 2 if bad.
	turnsBad := [3]float64{l.badShare(), l.onset(), 1 - 1/l.Burst}
	loses := [2]float64{l.BetweenBursts, l.InBurst}
	lanes, losses := len(f.Delay), int32(0)
	draws := f.Uniforms(2 * lanes)
	for lane, state := range f.Memory {
		bad := num.Bit[int32](draws[lane] < turnsBad[state])
		f.Memory[lane] = 1 + bad
		f.Delay[lane] |= num.Bit[int32](draws[lanes+lane] < loses[bad]) << lostBit
		losses += f.Delay[lane] >> lostBit
	}
	f.lostIn(int(losses))
}
