package fault

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto/section"
)

// maxDelay keeps the delays that stack on one link clear of the Lost bit.
const maxDelay = 100_000

// Delay holds back the frames sent within its window. A receiver uses the newest
// that has arrived, so random delays let frames overtake one another.
type Delay struct {
	Window
	LinkScope
	Rounds *section.Range    `json:"rounds,omitempty" doc:"how many rounds late a frame is: one number, or [low, high] to draw from for each frame"`
	Time   *section.Duration `json:"time,omitempty" doc:"instead, how long a frame takes, such as 20ms; it needs a pace, and a frame that makes its deadline is not late; where agents wait or are asynchronous, it adds to the latency"`
	Jitter section.Duration  `json:"jitter,omitempty" doc:"each frame's time is drawn uniformly from within this much of it"`
}

// Describe implements Describer.
func (d *Delay) Describe() string {
	switch {
	case d.Time != nil && d.Jitter > 0:
		return fmt.Sprintf("frames take %v ± %v", time.Duration(*d.Time), time.Duration(d.Jitter))
	case d.Time != nil:
		return fmt.Sprintf("frames take %v", time.Duration(*d.Time))
	case d.Rounds.Low < d.Rounds.High:
		return fmt.Sprintf("frames arrive %g to %g rounds late", d.Rounds.Low, d.Rounds.High)
	}
	return "frames arrive " + format.Count(int(d.Rounds.Low), "round") + " late"
}

// Disturbs implements Fault.
func (*Delay) Disturbs() learn.Disturbance { return learn.Staleness }

// Validate implements section.Validator.
func (d *Delay) Validate() error {
	switch {
	case d.Rounds == nil && d.Time == nil:
		return section.Errorf("rounds", "say how late frames are, as in rounds: 2 or, with a pace, time: 20ms")
	case d.Rounds != nil && d.Time != nil:
		return section.Errorf("time", "give rounds or time, not both")
	case d.Time == nil && d.Jitter != 0:
		return section.Errorf("jitter", "jitter goes with time; for a random number of rounds write rounds: [low, high]")
	case d.Time != nil && d.Jitter > *d.Time:
		return section.Errorf("jitter", "the jitter is more than the time, and a frame cannot arrive before it is sent")
	case d.Time != nil:
		return nil
	}
	for _, rounds := range []float64{d.Rounds.Low, d.Rounds.High} {
		if rounds != math.Floor(rounds) || rounds < 0 || rounds > maxDelay {
			return section.Errorf("rounds", "want a whole number of rounds from 0 to %d, not %g", maxDelay, rounds)
		}
	}
	return nil
}

// Clock readies a delay that was given as a time: Rounds becomes by how many
// periods a frame misses its deadline, which Pass rounds up.
func (d *Delay) Clock(pace, deadline time.Duration) error {
	if d.Time == nil {
		return nil
	}
	if pace == 0 {
		return section.Errorf("time", "a delay in real units needs the length of a round: set pace, or give the delay in rounds")
	}
	late, jitter := float64(time.Duration(*d.Time)-cmp.Or(deadline, pace)), float64(d.Jitter)
	d.Rounds = &section.Range{Low: (late - jitter) / float64(pace), High: (late + jitter) / float64(pace)}
	if d.Longest() > maxDelay {
		return section.Errorf("time", "that is %.0f rounds at this pace, past the limit of %d", d.Longest(), maxDelay)
	}
	return nil
}

// Longest returns the most rounds that a frame can be late.
func (d *Delay) Longest() float64 { return roundUp(d.Rounds.High) }

func roundUp(rounds float64) float64 { return max(math.Ceil(rounds), 0) }

// Lag implements Lagger.
func (d *Delay) Lag() float64 { return (roundUp(d.Rounds.Low) + d.Longest()) / 2 }

// Pass implements Passer.
func (d *Delay) Pass(f *Frame) {
	var delayed, sum int
	if roundUp(d.Rounds.Low) < d.Longest() {
		low := d.Rounds.Low
		if d.Time == nil {
			low-- // so that each whole number is as likely
		}
		delayed, sum = kernel.AddDelays(f.Delay, f.Uniforms(len(f.Delay)), low, d.Rounds.High-low, Lost)
	} else {
		f.draws = resized(f.draws, len(f.Delay))
		clear(f.draws)
		delayed, sum = kernel.AddDelays(f.Delay, f.draws, d.Longest(), 0, Lost)
	}
	f.Late = f.Late || delayed > 0
	f.Tally.Delayed += f.share(delayed)
	f.Tally.DelaySum += f.share(sum)
}
