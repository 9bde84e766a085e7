package plan

import (
	"iter"
	"math/bits"
)

// The figures that the engine adds to those that a task or a strategy names.
const (
	Disagreement = "disagreement"
	LinkBytes    = "link_bytes"
)

// Scoring says which figures are followed through a run besides the error, and when.
type Scoring struct {
	// Names are the task's figures, and then the strategy's.
	Names []string
	// Every is a power of two: the rounds between the first scores. At 0 there are none.
	Every int
	// Estimates has agents send theirs, from which their disagreement is found.
	Estimates bool
}

// evenScores is how many scores are evenly spaced. From then on the gap doubles
// whenever the run's length does, so that scoring takes ever less of the time.
const evenScores = 16

// earlyShare divides Every to give the first score. Up to Every, their rounds double.
const earlyShare = 8

// Due reports whether agents are scored after a round. Such a round ends its window.
func (s Scoring) Due(round int) bool {
	if s.Every == 0 || round == 0 {
		return false
	}
	if round < s.Every { // a model learns fastest at first
		return round&(round-1) == 0 && round >= s.Every/earlyShare
	}
	gap := s.Every << bits.Len(uint((round-1)/(evenScores*s.Every)))
	return round%gap == 0
}

// Score is one agent's figures after a round. It travels among the Samples, and
// begins like one but for the sign of its first number. After its fields come the
// named figures and any estimate, unless the agent is down or Byzantine.
type Score []float64

const (
	scoreLength = SampleRound + 1 + iota
	scoreLinkBytes
	scoreFigures
)

// AppendScore lays one out.
func AppendScore(samples []float64, agent, round int, linkBytes float64, figures, estimate []float64) []float64 {
	length := scoreFigures + len(figures) + len(estimate)
	samples = append(samples, float64(-1-agent), float64(round), float64(length), linkBytes)
	return append(append(samples, figures...), estimate...)
}

// Agent returns whose score it is.
func (s Score) Agent() int { return -1 - int(s[SampleAgent]) }

// LinkBytes returns the agent's Tally.LinkBytes.
func (s Score) LinkBytes() float64 { return s[scoreLinkBytes] }

// Figures returns the named figures and then the estimate, or nothing.
func (s Score) Figures() []float64 { return s[scoreFigures:] }

// IsScore tells a Score from a Sample.
func IsScore(record []float64) bool { return record[SampleAgent] < 0 }

// Records yields each Sample, Score and reading of some that are laid end to end.
func Records(samples []float64, trials int) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		for rest := samples; len(rest) > 0; {
			length := SampleSize(trials)
			if IsScore(rest) {
				length = int(rest[scoreLength])
			} else if _, ok := Reading(rest); ok {
				length = readingLength
			}
			if !yield(rest[:length]) {
				return
			}
			rest = rest[length:]
		}
	}
}
