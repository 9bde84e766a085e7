// Package control is the coordinator's state machine. It has no clock, goroutine
// or bus. Give it what happens, call [Machine.Advance], and carry out its [Effects].
//
// A run is a sequence of epochs, each with one set of processes. In lockstep a
// replaced process ends the epoch, and all return to the latest checkpoint. On the
// wall clock there is one epoch: the coordinator follows the hosts' journals, and
// a new process just joins. These invariants hold:
//
//   - checkpoint ≤ round ≤ horizon ≤ settled. Every agent has combined round, none may go past
//     the horizon, and what happens up to settled is fixed. A rollback only does it again.
//   - Whatever must happen everywhere at one round is put at or past the horizon.
//   - A checkpoint counts once it is whole in the store, and holds nothing of later rounds.
//   - The curve is summed in the order of the agents, so placement cannot change a bit of it.
//   - Nothing slow happens here. Weights are solved elsewhere, and arrive through [Machine.Settled].
package control
