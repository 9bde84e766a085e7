package agent

import (
	"go.uber.org/zap"
)

// tracedCoordinates keeps a line readable, however large the agent is.
const tracedCoordinates = 16

// trace logs one round of the first trial.
func (a *actor) trace(log *zap.Logger, round int) {
	lanes, sent := a.machine.Estimate().Lanes, a.machine.Psi()
	psi := make([]float64, min(len(sent)/lanes, tracedCoordinates))
	for d := range psi {
		psi[d] = sent[d*lanes]
	}
	names := func(key string, agents []int) zap.Field {
		named := make([]string, len(agents))
		for i, agent := range agents {
			named[i] = a.traced.Load().Neighbours[agent]
		}
		return zap.Strings(key, named)
	}
	fresh, stale, missing := a.machine.Heard(round)
	log.Debug("combined", zap.String("agent", a.name), zap.Int("round", round), zap.Float64s("psi", psi),
		names("fresh", fresh), names("stale", stale), names("missing", missing))
}
