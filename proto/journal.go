package proto

import "github.com/psimesh/psimesh/proto/plan"

// Journal is what chance decided on one host since its previous report. With the
// plan it is all that those rounds follow from, whatever becomes of other hosts.
type Journal struct {
	Incarnation uint16
	Entries     []Entry
	// Unheard says for how many rounds now nothing has come from each host that this one awaits.
	Unheard map[Member]int
	Stopped bool
}

// Entry is one exchange of one host.
type Entry struct {
	plan.Exchange
	Skipped     int           // rounds just before it for which the host was too late
	Changes     []plan.Change // applied before sending
	ChangesLate int           // by how many rounds the oldest of them came too late
	Absent      []int         // agents whose frames had not come when it closed
	Missed      int           // how many times an agent had counted on one of those
	// Remote are the frames of other hosts that were used. Their senders may
	// be killed before their own journals are safe.
	Remote []RemoteFrame
}

// RemoteFrame is another host's frame.
type RemoteFrame struct {
	Agent       int
	Incarnation uint16
	Payload     []byte
}

// Batch is one report's worth of a host's journal, as the coordinator stores it.
type Batch struct {
	Journal
	Host       Member
	First, End int        // its agents
	Beginning  *Beginning // set in an incarnation's first batch
	// Measured is how far the curve had got when the batch came. It had gone on
	// without this host, so earlier samples do not count.
	Measured int
}

// Beginning is what an incarnation was started from, besides the plan.
type Beginning struct {
	Faults []plan.Fault
	States [][]byte // empty for agents that have learnt nothing yet
}

// Segment is the batches that are written at once. It needs no segment but the one before it.
type Segment struct {
	Batches  []*Batch
	Measured int
}
