package node

import "github.com/psimesh/psimesh/agent/learn"

// repeater gives a linear strategy's learner Aⁿ in place of A, over n exchanges.
// Nothing in it outlasts a round.
type repeater struct {
	learner learn.Learner
	last    int         // of the exchanges
	own     []learn.Mat // what the learner sent
	mixed   []learn.Mat // that, after the exchanges so far

	learn.Inbox // of the last exchange
}

func newRepeater(learner learn.Learner, exchanges int, widths []int, lanes int) *repeater {
	r := &repeater{learner: learner, last: exchanges - 1}
	for _, width := range widths {
		r.own = append(r.own, learn.NewMat(width, lanes))
		r.mixed = append(r.mixed, learn.NewMat(width, lanes))
	}
	return r
}

func (r *repeater) Send(s *learn.Step, out []learn.Mat) error {
	if s.Exchange == 0 {
		return r.learner.Send(s, out)
	}
	for slot, mixed := range r.mixed {
		out[slot].Copy(mixed)
	}
	return nil
}

func (r *repeater) Combine(s *learn.Step, in learn.Inbox) error {
	if s.Exchange == r.last {
		r.Inbox = in
		return r.learner.Combine(s, r)
	}
	for slot, mixed := range r.mixed {
		if s.Exchange == 0 {
			r.own[slot].Copy(in.Own(slot))
		}
		in.Mix(slot, mixed)
	}
	return nil
}

// Own implements learn.Inbox.
func (r *repeater) Own(slot int) learn.Mat { return r.own[slot] }
