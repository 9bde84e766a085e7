package agent

import (
	"os"
	"runtime"
	"runtime/debug"
)

// tuneCollector suits the garbage collector to a host's size, until restore is
// called. The NATS client allocates every message. A small host's heap would be
// collected every few rounds, so it gets a ballast; a huge host's would double.
func tuneCollector(agents int) (restore func()) {
	const (
		mostBallastMiB = 64
		hugeHost       = 50_000
		hugePercent    = 50
	)
	if agents >= hugeHost && os.Getenv("GOGC") == "" {
		before := debug.SetGCPercent(hugePercent)
		return func() { debug.SetGCPercent(before) }
	}
	ballast := make([]byte, min(agents, mostBallastMiB)<<20)
	return func() { runtime.KeepAlive(ballast) }
}
