// Package simulation holds only tests. They run the real state machines of the
// hosts, the coordinator and the observer on one goroutine, with a simulated clock
// and a bus that loses, doubles and reorders, while processes are killed, paused,
// cut off and restarted and faults are added by hand. All follows from one seed.
//
//	PSIMESH_SEEDS=1..1000 go test ./coordinator/internal/simulation
package simulation
