package plan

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
