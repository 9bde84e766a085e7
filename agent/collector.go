package agent

import "runtime"

// spaceOutCollections lasts until stop is called. The NATS client allocates every
// message, so a small heap would be collected every few rounds. A ballast counts
// towards its size, and is never touched. A large host's heap needs none.
func spaceOutCollections(agents int) (stop func()) {
	const mostMiB, largeHost = 64, 50_000
	if agents >= largeHost {
		return func() {}
	}
	ballast := make([]byte, min(agents, mostMiB)<<20)
	return func() { runtime.KeepAlive(ballast) }
}
