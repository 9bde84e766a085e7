package simulation

import (
	"time"

	"github.com/psimesh/psimesh/proto"
)

// failures are what can go wrong in a run. Each needs a coordinator that is alive.
var failures = []func(w *world){
	killProcess, killProcess, killProcess, killProcess, pauseProcess, cutOffProcess, stopBroker,
	killCoordinator, interruptCoordinator, pauseCoordinator, pauseRun, addFault, addFault, endFaults,
}

// injectFailures spreads some over the time that the run should take.
func (w *world) injectFailures(count int) {
	if count == 0 {
		return
	}
	w.after(w.upTo(w.length/4), func() {
		// Most wait until the run is under way again, and some strike in the midst of a recovery.
		c := w.coordinator
		if c == nil || w.now.Before(c.pausedUntil) || c.machine.Snapshot().Round == w.failedIn && w.chance(0.95) {
			w.injectFailures(count)
			return
		}
		w.failedIn = c.machine.Snapshot().Round
		failures[w.random.IntN(len(failures))](w)
		w.injectFailures(count - 1)
	})
}

func (w *world) anyProcess() *process { return w.processes[w.random.IntN(len(w.processes))] }

func (w *world) aWhile() time.Time { return w.now.Add(w.upTo(3 * time.Second)) }

// killProcess is noticed at once, as by a launcher, or only when a new process takes the slot.
func killProcess(w *world) {
	p := w.anyProcess()
	if p == nil || p.dead {
		return
	}
	p.dead = true
	vacate := func() {
		if slot := int(p.member - proto.Observer); slot < len(w.processes) && w.processes[slot] == p {
			w.processes[slot] = nil
		}
	}
	if w.chance(0.5) {
		vacate()
	}
	w.at(w.aWhile(), func() {
		vacate()
		w.startProcess(p.member)
	})
}

func pauseProcess(w *world) {
	if p := w.anyProcess(); p != nil {
		p.pausedUntil = w.aWhile()
	}
}

func cutOffProcess(w *world) {
	if p := w.anyProcess(); p != nil {
		p.cutUntil = w.aWhile()
	}
}

// stopBroker has the processes reconnect one by one.
func stopBroker(w *world) {
	w.brokerUpAt = w.aWhile()
	for _, p := range w.processes {
		if p != nil {
			p.cutUntil = later(p.cutUntil, w.brokerUpAt.Add(w.upTo(500*time.Millisecond)))
		}
	}
}

func killCoordinator(w *world) {
	w.disk.journal = w.disk.journal[:max(len(w.disk.journal)-w.random.IntN(2)*w.random.IntN(100), 0)]
	w.restartCoordinator()
}

func interruptCoordinator(w *world) {
	w.coordinator.machine.Interrupt(w.now)
	w.coordinator.advance()
}

func pauseCoordinator(w *world) { w.coordinator.pausedUntil = w.aWhile() }

func pauseRun(w *world) {
	c := w.coordinator
	if c.machine.Pause(true) == nil {
		w.at(w.aWhile(), func() { c.do(func() { w.check(c.machine.Pause(false)) }) })
	}
}

// Near the end a change is refused, and so it is for a person.
func addFault(w *world) {
	c := w.coordinator
	choice, err := c.plan.Scenario.DecodeFault(drawFault(w.random, 0))
	w.check(err)
	if err == nil && c.machine.CaughtUp() && !c.machine.Ending() {
		_, _ = c.plan.Schedule.Add(choice, w.random.IntN(20), c.saveFaults)
	}
}

func endFaults(w *world) {
	if c := w.coordinator; c.machine.CaughtUp() && !c.machine.Ending() {
		_, _ = c.plan.Schedule.RemoveAll(c.saveFaults)
	}
}
