package plan

// Tally counts what one agent sent and received. A rollback takes it back too.
// What differs between trials is their mean.
type Tally struct {
	Published    float64 // frames
	PayloadBytes float64
	LinkBytes    float64 // one trial's share of what was sent to the agent on the links that it uses
	Delivered    float64 // neighbours' frames that reached the agent, on time or late
	Dropped      float64 // neighbours' frames that faults discarded
	Overtaken    float64 // delivered frames that came no sooner than a newer one
	Missed       float64 // frames that missed a deadline of the wall clock, through no injected fault
	Late         float64 // frames that the scenario's network was too slow for, and messages that found it full

	Replaced float64 // times that the agent's own ψ stood in for a neighbour's
	Stale    float64 // times that an earlier round's ψ did
	AgeSum   float64 // the ages of those, in rounds
	MaxAge   float64
	Damped   float64 // rounds in which the agent damped its row for that age

	// Faults is indexed by Fault.Index, and may be shorter than the list.
	Faults []FaultTally
	Steady Steady
}

// Steady sums one agent's squared errors over the last rounds of a run, as means over trials.
type Steady struct {
	Rounds, FromOptimum float64
	// TargetRounds are those of FromTarget and of Excess, which is (w − w°)ᵀR(w − w°) for a regression.
	TargetRounds, FromTarget, Excess float64
}

// FaultTally counts what one fault did at one agent, in frames.
type FaultTally struct {
	Seen     float64 // frames that it could have hit
	Dropped  float64
	Delayed  float64
	DelaySum float64 // in rounds
	Altered  float64
	Stalled  float64 // rounds that the agent sat out
}

// Blend returns the mean over some trials, given that of the others and that of a share of them.
func Blend(others, some, share float64) float64 {
	if others == some {
		return some // exactly
	}
	return float64((1-share)*others) + float64(share*some)
}

// AddGroup takes in the same agent's tally of other trials, which are a share of all so far.
func (t *Tally) AddGroup(other Tally, share float64) {
	t.PayloadBytes += other.PayloadBytes
	t.MaxAge = max(t.MaxAge, other.MaxAge)
	theirs := other.means()
	for i, mean := range t.means() {
		*mean = Blend(*mean, *theirs[i], share)
	}
}

// means lists what is a mean over trials. The same faults have acted in every group.
func (t *Tally) means() []*float64 {
	s := &t.Steady
	means := []*float64{
		&t.LinkBytes, &t.Delivered, &t.Dropped, &t.Overtaken, &t.Missed, &t.Late, &t.Replaced, &t.Stale, &t.AgeSum, &t.Damped,
		&s.Rounds, &s.FromOptimum, &s.TargetRounds, &s.FromTarget, &s.Excess,
	}
	for i := range t.Faults {
		f := &t.Faults[i]
		means = append(means, &f.Seen, &f.Dropped, &f.Delayed, &f.DelaySum, &f.Altered, &f.Stalled)
	}
	return means
}
