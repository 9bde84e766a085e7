package fault

import (
	"math"

	"github.com/psimesh/psimesh/proto/section"
)

// maxDelay keeps the delays that stack on one link clear of the Lost bit.
const maxDelay = 100_000

// Delay holds back the frames sent within its window. A receiver uses the newest
// that has arrived, so random delays let frames overtake one another.
type Delay struct {
	Window
	LinkScope
	Rounds section.Range `json:"rounds" required:"true" doc:"how many rounds late a frame is: one number, or [low, high] to draw from for each frame"`
}

// Validate implements section.Validator.
func (d *Delay) Validate() error {
	for _, rounds := range []float64{d.Rounds.Low, d.Rounds.High} {
		if rounds != math.Floor(rounds) || rounds < 0 || rounds > maxDelay {
			return section.Errorf("rounds", "want a whole number of rounds from 0 to %d, not %g", maxDelay, rounds)
		}
	}
	return nil
}

// Lag implements Lagger.
func (d *Delay) Lag() float64 { return d.Rounds.At(0.5) }

// Pass implements Passer.
func (d *Delay) Pass(f *Frame) {
	low, choices := int32(d.Rounds.Low), d.Rounds.High-d.Rounds.Low+1
	var draws []float64
	if choices > 1 {
		draws = f.Uniforms(len(f.Delay))
	}
	delayed, sum := 0, 0
	for lane, before := range f.Delay {
		rounds := low
		if draws != nil {
			rounds += int32(draws[lane] * choices)
		}
		rounds *= bit(before < Lost)
		f.Delay[lane] += rounds
		delayed, sum = delayed+int(bit(rounds > 0)), sum+int(rounds)
	}
	f.Late = f.Late || delayed > 0
	f.Tally.Delayed += f.share(delayed)
	f.Tally.DelaySum += f.share(sum)
}
