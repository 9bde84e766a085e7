package codec

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/num"
)

// A format is a lossy way to write the change in one vector, for all lanes.
type format interface {
	// size is the number of bytes that write fills and add reads.
	size(dim, lanes int) int
	write(s *learn.Step, change learn.Mat, data []byte)
	// add adds the written change to v. Where a lane's change was not finite,
	// none of its coordinates is afterwards.
	add(data []byte, v learn.Mat) error
}

// replica is the public copy v̂ of an agent's vectors. The agent and its
// neighbours each hold one, and move it by the same payloads.
type replica struct {
	format format
	public learn.Mat
	slots  []learn.Mat // views of public
	bytes  int
}

func newReplica(f format, widths []int, arena learn.Arena) replica {
	r := replica{format: f, public: arena.Mat("public", num.Sum(widths))}
	r.slots = split(r.public, widths)
	for _, width := range widths {
		r.bytes += f.size(width, r.public.Lanes)
	}
	return r
}

func split(stacked learn.Mat, widths []int) []learn.Mat {
	slots, from := make([]learn.Mat, len(widths)), 0
	for i, width := range widths {
		slots[i] = stacked.Rows(from, from+width)
		from += width
	}
	return slots
}

// TrialBytes implements Encoder and Decoder.
func (r *replica) TrialBytes() (bytes int) {
	for _, slot := range r.slots {
		bytes += r.format.size(slot.Dim, 1)
	}
	return bytes
}

// Decode implements Decoder.
func (r *replica) Decode(payload []byte) (learn.Mat, error) {
	return r.public, r.Apply(payload, r.public.V)
}

// State implements Decoder.
func (r *replica) State() []float64 { return r.public.V }

// Apply implements Decoder.
func (r *replica) Apply(payload []byte, state []float64) error {
	if len(payload) != r.bytes {
		return fmt.Errorf("its compressed payload has %d bytes, not %d", len(payload), r.bytes)
	}
	for _, slot := range r.slots {
		slot.V, state = state[:len(slot.V)], state[len(slot.V):]
		restartBrokenLanes(slot)
		size := r.format.size(slot.Dim, slot.Lanes)
		if err := r.format.add(payload[:size], slot); err != nil {
			return err
		}
		payload = payload[size:]
	}
	return nil
}

// restartBrokenLanes zeroes the lanes that are not finite, from which no change
// could lead back.
func restartBrokenLanes(v learn.Mat) {
	for lane, first := range v.Row(0) {
		if !num.Finite(first) {
			fillLane(v, lane, 0)
		}
	}
}

func fillLane(v learn.Mat, lane int, value float64) {
	for i := lane; i < len(v.V); i += v.Lanes {
		v.V[i] = value
	}
}

// Damping is the key that all codecs have.
type Damping struct {
	Mixing float64 `json:"mixing,omitempty" above:"0" max:"1" doc:"γ, the share of the combination that is applied; coarser compression needs less to stay stable, and if not set it follows from the compression"`
}

// encoder is a replica's sending end. It is also the corrected inbox.
type encoder struct {
	replica
	learn.Inbox
	mixing float64
	exact  learn.Mat // this round's vectors, before encoding
	own    []learn.Mat
}

func (d Damping) encoder(f format, safeMixing float64, widths []int, arena learn.Arena) *encoder {
	e := &encoder{replica: newReplica(f, widths, arena), mixing: cmp.Or(d.Mixing, safeMixing)}
	e.exact = learn.NewMat(e.public.Dim, e.public.Lanes)
	e.own = split(e.exact, widths)
	return e
}

// Encode implements Encoder.
func (e *encoder) Encode(s *learn.Step, v learn.Mat, payload []byte) []byte {
	e.exact.Copy(v)
	stream := s.Stream
	s.Stream = "codec" // apart from the strategy's own random numbers
	for i, slot := range e.slots {
		restartBrokenLanes(slot)
		change := s.Scratch(slot.Dim)
		change.AddScaled(e.own[i], -1, slot)

		start, size := len(payload), e.format.size(slot.Dim, slot.Lanes)
		payload = slices.Grow(payload, size)[:start+size]
		e.format.write(s, change, payload[start:])
		_ = e.format.add(payload[start:], slot) // what write wrote is well formed
	}
	s.Stream = stream
	v.Copy(e.public)
	return payload
}

// Correct implements Encoder.
func (e *encoder) Correct(in learn.Inbox) learn.Inbox {
	e.Inbox = in
	return e
}

// Own implements learn.Inbox.
func (e *encoder) Own(slot int) learn.Mat { return e.own[slot] }

// Mix writes v_k + γ (Σ_l A_kl v̂_l − v̂_k). Since UᵀA = Uᵀ, the second term
// cancels over the network however coarse v̂ is.
func (e *encoder) Mix(slot int, out learn.Mat) {
	e.Inbox.Mix(slot, out)
	out.AddScaled(out, -1, e.slots[slot])
	out.AddScaled(e.own[slot], e.mixing, out)
}
