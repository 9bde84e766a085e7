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
	fresh, stale, missing := a.machine.Heard()
	log.Debug("combined", zap.String("agent", a.name), zap.Int("round", round), zap.Float64s("psi", psi),
		zap.Ints("fresh", fresh), zap.Ints("stale", stale), zap.Ints("missing", missing))
}
