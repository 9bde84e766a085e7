package host

import (
	"go.uber.org/zap"

	"github.com/psimesh/psimesh/proto"
)

// tracedCoordinates keeps a line readable, however large the agent is.
const tracedCoordinates = 16

// trace logs one exchange of the first trial.
func (a *Actor) trace(order *proto.Trace, round int) {
	lanes, sent := a.node.Estimate().Lanes, a.node.Psi()
	psi := make([]float64, min(len(sent)/lanes, tracedCoordinates))
	for d := range psi {
		psi[d] = sent[d*lanes]
	}
	nameOf := map[int]string{}
	for i, place := range a.places {
		agent := place
		if !a.host.direct {
			agent = a.host.awaited[place].agent
		}
		nameOf[agent] = order.Neighbours[i]
	}
	names := func(key string, agents []int) zap.Field {
		named := make([]string, len(agents))
		for i, agent := range agents {
			named[i] = nameOf[agent]
		}
		return zap.Strings(key, named)
	}
	fresh, stale, missing := a.node.Heard(round)
	a.host.Log.Debug("combined", zap.String("agent", a.name()), zap.Int("round", round), zap.Float64s("psi", psi),
		names("fresh", fresh), names("stale", stale), names("missing", missing))
}
