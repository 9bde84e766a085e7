package agent

import (
	"runtime"
	"runtime/debug"
)

// tuneCollector fits the garbage collector to a host's size, until stop is called.
func tuneCollector(agents int) (stop func()) {
	const largeHost, hugeHost = 50_000, 200_000
	switch {
	case agents < largeHost:
		// The NATS client allocates every message, so a small heap would be collected
		// every few rounds. A ballast counts towards its size, and is never touched.
		const mostMiB = 64
		ballast := make([]byte, min(agents, mostMiB)<<20)
		return func() { runtime.KeepAlive(ballast) }
	case agents > hugeHost:
		// Garbage would grow as large as all the agents. It gets the room that it has on a host of hugeHost.
		return limitGarbage(max(defaultPercent*hugeHost/agents, 1))
	}
	return func() {}
}

// defaultPercent is Go's: the heap may double between two collections.
const defaultPercent = 100

// limitGarbage leaves alone a setting that someone has chosen, as with GOGC.
func limitGarbage(percent int) (stop func()) {
	if chosen := debug.SetGCPercent(percent); chosen != defaultPercent {
		debug.SetGCPercent(chosen)
		return func() {}
	}
	return func() { debug.SetGCPercent(defaultPercent) }
}
