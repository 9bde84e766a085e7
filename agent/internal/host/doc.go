// Package host is the state machine of a process that holds some agents. It has
// no clock, goroutine or bus. Give it what arrives, call [Machine.Advance], and
// carry out its [Effects].
//
// There is one loop. An agent sends an exchange once the horizon allows it, and
// combines it once nothing is missing. A clock decides only those two things:
//
//	lockstep   the coordinator moves the horizon; an exchange closes for an agent when all its frames are in
//	realtime   the time of day moves it; an exchange closes for the whole host, at the latest at its deadline
//	replay     a journal says when it moved, and with which frames each exchange closed
//
// Exchanges are numbered from 1 across rounds. These invariants hold:
//
//   - Every agent publishes one frame in every exchange, if only an empty one, and awaits
//     one from each agent that it hears or that hears it.
//   - In lockstep no agent is therefore more than one exchange ahead of such an agent.
//     Two frames from each sender are all that is ever needed, and a lost frame soon silences the host.
//   - Changes and snapshots take place between two rounds, at the round that they name.
//   - During its turn an [Actor] belongs to whoever runs the turn, and otherwise to the Machine.
package host
