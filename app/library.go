package app

import (
	"errors"
	"io"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/experiment"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/internal/logs"
	"github.com/psimesh/psimesh/proto/section"
)

// Scenario is a scenario as it was written.
type Scenario = experiment.Scenario

// Runner carries runs out.
type Runner = experiment.Runner

// What package psimesh needs of the packages that it cannot import.
var (
	OpenScenario            = experiment.Open
	HoldsComparison         = compare.Holds
	Judge                   = experiment.Judge
	JudgeReplay             = experiment.JudgeReplay
	JudgeComparison         = experiment.JudgeComparison
	JudgeReplayedComparison = experiment.JudgeReplayedComparison

	ErrUnmet       = experiment.ErrUnmet
	ErrDiffers     = experiment.ErrDiffers
	ErrDiverged    = experiment.ErrDiverged
	ErrFailed      = experiment.ErrFailed
	ErrInterrupted = experiment.ErrInterrupted
)

// NewRunner returns a runner whose roles all live in this process. An empty
// transport is NATS, and without brokerURLs that is an embedded broker. Log may be nil.
func NewRunner(kinds agent.Kinds, transport, brokerURLs string, log io.Writer) (*Runner, error) {
	options := launch.Options{Kinds: kinds, Transport: transport, Broker: deploy.Endpoint{URLs: brokerURLs}, Logs: &logs.Hub{Console: log}}
	switch {
	case transport != "" && transport != launch.NATS && transport != launch.Memory:
		return nil, section.Unknown("transport", transport, []string{launch.NATS, launch.Memory})
	case brokerURLs == "":
	case transport == launch.Memory:
		return nil, errors.New("an outside broker needs the nats transport")
	default:
		if err := options.Broker.Normalise(); err != nil {
			return nil, err
		}
	}
	return &Runner{Mesh: options}, nil
}
