package proto

import "errors"

// Tap is one round of one tapped agent.
type Tap struct {
	Agent, Round int
	Psi          []float64 // nil if the agent was silent
	W            []float64 // nil unless the state is tapped
}

const tapHeader = 4

// AppendTo appends t to a batch.
func (t Tap) AppendTo(batch []float64) []float64 {
	batch = append(batch, float64(t.Agent), float64(t.Round), float64(len(t.Psi)), float64(len(t.W)))
	return append(append(batch, t.Psi...), t.W...)
}

// ReadTaps calls each for every tap of a batch. The taps share memory with it.
func ReadTaps(batch []float64, each func(Tap)) error {
	for len(batch) > 0 {
		if len(batch) < tapHeader {
			return errMalformedTaps
		}
		head, rest := batch[:tapHeader], batch[tapHeader:]
		if !(head[2] >= 0 && head[3] >= 0 && head[2]+head[3] <= float64(len(rest))) {
			return errMalformedTaps
		}
		t := Tap{Agent: int(head[0]), Round: int(head[1])}
		psi, w := int(head[2]), int(head[3])
		if psi > 0 {
			t.Psi = rest[:psi]
		}
		if w > 0 {
			t.W = rest[psi : psi+w]
		}
		each(t)
		batch = rest[psi+w:]
	}
	return nil
}

var errMalformedTaps = errors.New("a batch of taps is malformed")
