package plan

import "math/bits"

const (
	// unthinnedRounds is how long every round is a point of the learning curve.
	unthinnedRounds = 4096
	maxTrialGroups  = 8
)

// Window returns how many rounds the curve's point that covers round averages.
// A point ends on a multiple of its window. The window doubles whenever the
// run's length does, so a curve grows only with the logarithm of the rounds.
func Window(round int) int { return 1 << bits.Len(uint(round-1)/unthinnedRounds) }

// EndsWindow reports whether no window is open after round. A run that stops
// anywhere else has a last, shorter one.
func EndsWindow(round int) bool { return round == 0 || round&(Window(round)-1) == 0 }

// TrialGroups returns into how many groups errors are summed. Trial t is in
// group t modulo that number, and their spread gives the confidence bands.
func TrialGroups(trials int) int { return min(trials, maxTrialGroups) }

// Sample is one agent's squared errors, summed over one window. It is flat,
// because there is one for every agent and round.
type Sample []float64

// The fields of a Sample. The sums follow: one for each group of trials from
// the optimum, then likewise from the target.
const (
	SampleAgent         = iota
	SampleRound         // the window's last round
	SampleOptimumRounds // how many rounds the sums from the optimum cover
	SampleTargetRounds
	sampleSums
)

// SampleSize returns the length of a Sample.
func SampleSize(trials int) int { return sampleSums + 2*TrialGroups(trials) }

// Sums returns the two lists of sums, which share memory with s.
func (s Sample) Sums() (fromOptimum, fromTarget []float64) {
	sums := s[sampleSums:]
	return sums[:len(sums)/2], sums[len(sums)/2:]
}
