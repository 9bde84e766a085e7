package host

import (
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/plan"
)

// On the wall clock and in a replay, all of a host's actors go through each
// exchange together. The one thing that each awaits is its closing.

func (m *Machine) moveTogether() {
	for parity := range m.missing {
		m.inputs[parity] = make([][]byte, len(m.awaited))
		for _, a := range m.actors {
			a.awaits = 1
			m.missing[parity] = append(m.missing[parity], a.awaits)
		}
	}
}

// open has every actor apply its changes and send. The machine must be idle.
func (m *Machine) open(at plan.Exchange, changes []plan.Change) {
	m.addChanges(at.Round, changes)
	m.floor = m.number(at)
	m.horizon = m.floor
	m.markAllRunnable()
}

// close has every actor combine the open exchange, with nil for a frame that has not come.
func (m *Machine) close(payloadAt func(place int) []byte) {
	parity := m.horizon & 1
	for place := range m.awaited {
		m.inputs[parity][place] = payloadAt(place)
	}
	clear(m.missing[parity])
	m.markAllRunnable()
}

// snapshotAll adds to the report how each actor stands, which is its result
// should this be the last that is heard of it. The machine must be idle.
func (m *Machine) snapshotAll(request proto.SnapshotRequest) {
	for _, a := range m.actors {
		a.takeSnapshot(request, true)
		m.collect(a.out)
	}
}
