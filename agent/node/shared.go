package node

import "github.com/psimesh/psimesh/agent/internal/link"

// historyKey names one series of values that all of a sender's links would keep alike.
type historyKey struct {
	sender, step int
	decoded      bool // the replicas of a codec, and not late frames
}

func (p *Program) history(key historyKey) *link.History {
	history, ok := p.histories.Load(key)
	if !ok {
		history, _ = p.histories.LoadOrStore(key, &link.History{Restarts: p.Deadlines})
	}
	return history.(*link.History)
}

// shares reports whether a link's values are worth keeping in its sender's history.
func (n *Node) shares(l *inLink) bool {
	const fewest = 32 // numbers; copying less is quicker than taking a lock
	return l.size >= fewest && n.addresser == nil
}

// shareReplicas moves each decoder's state to its sender's history, so that a host decodes a payload once.
func (n *Node) shareReplicas() {
	for i := range n.inbox.allLinks {
		l, neighbours := &n.inbox.allLinks[i], n.inbox.neighbours
		if l.decoder != nil && n.shares(l) {
			key := historyKey{sender: neighbours[i%len(neighbours)], step: i / len(neighbours), decoded: true}
			l.replica = n.program.history(key).Keep(l.decoder.State(), 0)
		}
	}
}

// fetchReplicas brings the decoders' states, which are in the arena, up to date.
func (n *Node) fetchReplicas() {
	for i := range n.inbox.allLinks {
		if l := &n.inbox.allLinks[i]; l.replica != nil {
			copy(l.decoder.State(), l.replica.Values)
		}
	}
}
