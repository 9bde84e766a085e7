// Package groups lets a host run its agents' trials in groups, each on a machine of its own, and
// makes them look like one to the coordinator and the observer. Groups never wait for one another,
// so what is kept of those in front is bounded only by the horizon.
package groups

import (
	"encoding/binary"
	"errors"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto"
)

// Split returns the start of each group. They share all that is read-only.
func Split(start *proto.Start, groups []learn.TrialGroup) ([]*proto.Start, error) {
	starts := make([]*proto.Start, len(groups))
	for g, group := range groups {
		starts[g] = new(*start)
		starts[g].Program.Trials = group.Count
		starts[g].States = make([][]byte, len(start.States))
	}
	for i, state := range start.States {
		for g := 0; g < len(groups) && len(start.States[i]) > 0; g++ {
			size, read := binary.Uvarint(state)
			if read <= 0 || size > uint64(len(state)-read) {
				return nil, errors.New("the checkpoint has other groups of trials")
			}
			state = state[read:]
			starts[g].States[i], state = state[:size], state[size:]
		}
	}
	return starts, nil
}

func joinStates(snapshots []proto.Snapshot) (joined []byte) {
	for _, snapshot := range snapshots {
		joined = binary.AppendUvarint(joined, uint64(len(snapshot.State)))
		joined = append(joined, snapshot.State...)
	}
	return joined
}
