package node

import "github.com/psimesh/psimesh/agent/internal/link"

// historyKey names one series of values that all of a sender's links would keep alike.
type historyKey struct {
	sender, step int
}

func (p *Program) history(key historyKey) *link.History {
	history, ok := p.histories.Load(key)
	if !ok {
		history, _ = p.histories.LoadOrStore(key, new(link.History))
	}
	return history.(*link.History)
}

// shares reports whether a link's values are worth keeping in its sender's history.
func (n *Node) shares(l *inLink) bool {
	const fewest = 32 // numbers; copying less is quicker than taking a lock
	return l.size >= fewest && n.addresser == nil
}
