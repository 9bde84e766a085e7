package estimate

// stallFiller stands in for taps that sit out some rounds. Such an agent keeps its w, and its
// neighbours keep its last ψ. Without this, no window would have a straggler in it.
type stallFiller struct {
	// values holds each tap's last w or, without state taps, its last ψ; rounds says when that was.
	values [][]float64
	rounds []int
	// stalled marks the taps that have been filled in.
	stalled []bool

	psi, w [][]float64
}

func newStallFiller(taps int) *stallFiller {
	return &stallFiller{
		values: make([][]float64, taps), rounds: make([]int, taps), stalled: make([]bool, taps),
		psi: make([][]float64, taps), w: make([][]float64, taps),
	}
}

// fill returns the round with the taps that have been silent for at most so
// many rounds filled in, as if they had taken no step. It marks them as heard.
func (h *stallFiller) fill(round, longest int, psi, w [][]float64, heard []bool) (filledPsi, filledW [][]float64) {
	for tap := range heard {
		switch {
		case heard[tap]:
			h.psi[tap], h.w[tap] = psi[tap], w[tap]
			h.values[tap] = append(h.values[tap][:0], w[tap]...)
			h.rounds[tap] = round
		case len(h.values[tap]) > 0 && round-h.rounds[tap] <= longest:
			h.psi[tap], h.w[tap] = h.values[tap], h.values[tap]
			h.stalled[tap] = true
			heard[tap] = true
		}
	}
	return h.psi, h.w
}
