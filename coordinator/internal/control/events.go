package control

import (
	"fmt"
	"slices"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/coordinator/schedule"
)

// emitf records something that happened to the cluster itself.
func (m *Machine) emitf(kind, format string, args ...any) {
	m.emit(schedule.Event{Round: m.round, Kind: kind, Message: fmt.Sprintf(format, args...)})
}

func (m *Machine) emit(event schedule.Event) {
	isNew, err := m.effects.AddEvent(event)
	if isNew {
		m.Log.Info(event.Message, zap.String("event", event.Kind), zap.Int("round", event.Round), agentsOf(event))
	}
	m.Fail(err)
}

// agentsOf lets a filter on agents find an event's line.
func agentsOf(event schedule.Event) zap.Field {
	const most = 100
	names := slices.Clone(event.Agents[:min(len(event.Agents), most)])
	for _, link := range event.Links[:min(len(event.Links), most/2)] {
		names = append(names, link[:]...)
	}
	if len(names) == 0 {
		return zap.Skip()
	}
	slices.Sort(names)
	return zap.Strings("agents", slices.Compact(names))
}

// emitReached emits the events that every agent has reached.
func (m *Machine) emitReached(round int) {
	for ; len(m.events) > 0 && m.events[0].Round <= round; m.events = m.events[1:] {
		m.emit(m.events[0])
	}
}
