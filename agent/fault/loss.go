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
	lost := f.sets[0]
	lost.Below(f.Uniforms(len(f.Delay)), l.Probability)
	f.loseEach(lost)
}

func (l *Loss) passInBursts(f *Frame) {
	const unborn, good, bursting = 0, 1, 2 // a chain's states, the first before its first frame
	lanes := len(f.Delay)
	certain := l.InBurst == 1 && l.BetweenBursts == 0 // the state alone decides, and needs no second draw
	draws := f.Uniforms((2 - num.Bit[int](certain)) * lanes)
	turns, loses := draws[:lanes], draws[lanes:]
	bad, lost, other, where := f.sets[0], f.sets[1], f.sets[2], f.sets[3]

	bad.Below(turns, 1-1/l.Burst)
	where.AtMost(f.Memory, good)
	other.Below(turns, l.onset())
	bad.Choose(other, where)
	where.AtMost(f.Memory, unborn)
	if where.Len() > 0 {
		other.Below(turns, l.badShare())
		bad.Choose(other, where)
	}
	where.AtMost(f.Memory, bursting)
	where.Fill(f.Memory, good)
	bad.Fill(f.Memory, bursting)

	if certain {
		f.loseEach(bad)
		return
	}
	lost.Below(loses, l.BetweenBursts)
	other.Below(loses, l.InBurst)
	lost.Choose(other, bad)
	f.loseEach(lost)
}
