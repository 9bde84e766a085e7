package metrics

import (
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/internal/transport"
)

// Connection is a process's own connection to the broker.
func Connection(state func() transport.Link) Source {
	return func(s sink) {
		link := state()
		s.flag("broker_connected", "1 while this process has its broker.", link.Down == "")
		s.flag("broker_refused", "1 once the broker has refused this process a right, or held it to a limit.", link.Refusal != "")
		s.gauge("broker_round_trip_seconds", "The time of the latest ping to the broker.", link.RoundTrip.Seconds())
		s.counter("broker_reconnects", "Connections to the broker after the first.", link.Reconnects)
		s.counter("sent_bytes", "Payload that this process has published.", link.SentBytes)
		s.counter("received_bytes", "Payload that this process has received.", link.ReceivedBytes)
	}
}

// Host is what a host knows of its own work.
func Host(counters *membership.Counters) Source {
	return func(s sink) {
		s.counter("frames_lost", "Frames that were lost on their way to this host, and asked for again.", counters.FramesLost.Load())
		s.counter("frames_resent", "Frames that this host has sent again.", counters.FramesResent.Load())
		s.flag("held_by_observer", "1 while this host waits for the observer to take its taps.", counters.HeldByObserver.Load())
	}
}

// Broker is our own NATS server.
func Broker(broker *deploy.Broker) Source {
	return func(s sink) {
		state, err := broker.Varz(nil)
		if err != nil {
			return
		}
		s.gauge("broker_clients", "The connections to this broker.", float64(state.Connections))
		s.gauge("broker_routes", "The other nodes that this broker is connected to.", float64(state.Remotes))
		s.counter("broker_slow_consumers", "Times that a client did not take its messages in time.", state.SlowConsumers)
		s.counter("sent_bytes", "Payload that this broker has delivered.", state.OutBytes)
		s.counter("received_bytes", "Payload that this broker has taken in.", state.InBytes)
	}
}
