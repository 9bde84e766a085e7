package fault

import (
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto/plan"
)

// Lost is the bit of Frame.Delay that marks a trial whose frame never arrives.
const Lost = 1 << lostBit

const lostBit = 30

// Frame is one round's frame on one link, on its way through the link's faults.
// A Passer acts through Lose, Postpone and Alter, which also count for the summary.
type Frame struct {
	// Values is shared with other receivers until a fault calls Alter.
	Values learn.Mat
	Round  int
	// Delay says for each trial how many rounds late the frame is.
	Delay []int32
	// Losses counts the trials that lose the frame, and Late says that some
	// trial has a delay.
	Losses int
	Late   bool

	// These are set anew for each fault.
	Key    Key
	Memory []int32 // for a Rememberer: a number for each trial, at first 0, that stays with the link
	Tally  *plan.FaultTally

	edited, draws []float64
	private       bool
	sets          [4]kernel.LaneSet // scratch
}

// Rememberer is a Passer that may need Frame.Memory.
type Rememberer interface{ Remembers() bool }

// Reset starts a frame that no fault has touched.
func (f *Frame) Reset(values learn.Mat) {
	f.Values = values
	f.Losses = 0
	f.Late = false
	f.private = false
	if len(f.Delay) != values.Lanes {
		f.Delay = make([]int32, values.Lanes)
		for i := range f.sets {
			f.sets[i] = kernel.NewLaneSet(values.Lanes)
		}
	}
	clear(f.Delay)
}

// Lose discards the frame in one trial.
func (f *Frame) Lose(trial int) {
	if f.Delay[trial] < Lost {
		f.Delay[trial] |= Lost
		f.lostIn(f.Losses + 1)
	}
}

// loseEach is Lose for a set of trials, which it spoils.
func (f *Frame) loseEach(trials kernel.LaneSet) {
	trials.Fill(f.Delay, Lost)
	if f.Losses == 0 {
		f.lostIn(trials.Len())
		return
	}
	trials.AtMost(f.Delay, Lost-1)
	f.lostIn(len(f.Delay) - trials.Len())
}

// Postpone makes the frame some rounds later in one trial. A fault that calls it
// should be a [Delayer] and a [Lagger].
func (f *Frame) Postpone(trial, rounds int) {
	if f.Delay[trial] < Lost && rounds > 0 {
		rounds = min(rounds, maxDelay)
		f.Delay[trial] += int32(rounds)
		f.Late = true
		f.Tally.Delayed += f.share(1)
		f.Tally.DelaySum += f.share(rounds)
	}
}

// Alter returns Values, having made sure that they may be written to. Call it once for a frame.
func (f *Frame) Alter() learn.Mat {
	f.Tally.Altered += f.Alive()
	if !f.private {
		f.edited = append(f.edited[:0], f.Values.V...)
		f.Values.V = f.edited
		f.private = true
	}
	return f.Values
}

// Uniforms returns the key's first n numbers on (0, 1), valid until the next draw.
func (f *Frame) Uniforms(n int) []float64 {
	f.draws = resized(f.draws, n)
	f.Key.Uniforms(f.draws)
	return f.draws
}

// Normals is like Uniforms, for standard normal numbers.
func (f *Frame) Normals(n int) []float64 {
	f.draws = resized(f.draws, n)
	f.Key.Normals(f.draws)
	return f.draws
}

// Alive returns the share of trials that have not lost the frame.
func (f *Frame) Alive() float64 { return f.share(len(f.Delay) - f.Losses) }

func (f *Frame) share(trials int) float64 { return float64(trials) / float64(len(f.Delay)) }

// lostIn records that the frame is now lost in that many trials in all.
func (f *Frame) lostIn(trials int) {
	f.Tally.Dropped += f.share(trials - f.Losses)
	f.Losses = trials
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
