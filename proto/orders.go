package proto

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"slices"

	"github.com/psimesh/psimesh/proto/plan"
)

// Order is one message of the coordinator's stream to a member.
type Order struct {
	Start   *Start
	Advance *Advance
	Trace   *Trace
}

// Start begins an epoch, and ends the one before. A member that is ready sends
// a Report, and then waits for an Advance.
type Start struct {
	Epoch     uint32
	Round     int // the last round that is already done
	Placement Placement
	Clock     *Clock // nil in lockstep

	// For a host. States has one entry for each agent unless Round is 0.
	Program  plan.Program
	Agents   []plan.Agent
	Names    []string
	Standing []plan.Change
	States   [][]byte
	TapFrom  int
	TapState bool

	// For the observer.
	Observer      *plan.Observer
	ObserverState []byte
}

// Advance lets agents run through the round Horizon. All that it carries lies
// at or past the previous horizon, so it finds no agent beyond it. On the wall
// clock nothing holds agents back, and the first Horizon is a round that has begun.
type Advance struct {
	Horizon    int
	Amendments []plan.Amendment
	Mark       *Mark
	Watches    []Watch
	// ObserverAway keeps hosts on the wall clock from sending taps that no one reads.
	ObserverAway bool
}

// Mark asks everyone for their state as it is after a round.
type Mark struct {
	Round int
	Save  bool // for a checkpoint
	Stop  bool // for the result
}

// Watch is credit for an outside observer: taps of some rounds, published once
// and never awaited.
type Watch struct {
	ID       uint64
	Agents   []int
	From, To int
	State    bool
}

// Trace turns one agent's line per round on or off.
type Trace struct {
	Agent int
	On    bool
	// Neighbours gives their names, since a host knows only those of its own agents.
	Neighbours map[int]string
}

// Report is one message of a member's stream to the coordinator.
type Report struct {
	Epoch   uint32 // 0 where it holds only logs
	Round   int    // every agent of this host has combined it
	Samples []byte // plan.Samples, end to end
	Saves   []Save
	Journal *Journal // on the wall clock
	Finding []byte   // the observer's estimate so far, encoded
	// Recorded holds the observer's rows of taps, where the scenario keeps them.
	Recorded []byte
	Traffic  Traffic
	Failure  string
	Logs     []byte // JSON lines
}

// Save answers a Mark, for one agent or for the observer.
type Save struct {
	Agent int
	Mark  Mark
	State []byte
	Final *Final
}

// Final is what an agent or the observer ends with.
type Final struct {
	Hash     uint64
	Estimate []float64
	Tally    plan.Tally
	Finding  []byte
}

// Traffic counts the transport's own troubles since the previous report.
type Traffic struct {
	Resent     int64
	Overflowed int64
}

// bareAdvance starts an order that only moves the horizon. Most are such, and
// setting up gob for each would cost a small host more than its rounds. No gob
// begins with this byte.
const bareAdvance = 0

// EncodeAdvance is Encode for an Order that holds an Advance.
func EncodeAdvance(a *Advance) []byte {
	if a.Mark != nil || len(a.Amendments)+len(a.Watches) > 0 {
		return Encode(Order{Advance: a})
	}
	return binary.AppendUvarint([]byte{bareAdvance}, uint64(a.Horizon))
}

// DecodeOrder reads an Order, however it was encoded.
func DecodeOrder(data []byte) (*Order, error) {
	if len(data) < 2 || data[0] != bareAdvance {
		return Decode[Order](data)
	}
	horizon, _ := binary.Uvarint(data[1:])
	return &Order{Advance: &Advance{Horizon: int(horizon)}}, nil
}

// bareReport starts a report of rounds and their samples alone, for the same reason.
const bareReport = 0

// bareReportBytes keeps the samples that follow aligned.
const bareReportBytes = 16

// EncodeReport is Encode for a Report.
func EncodeReport(r Report) []byte {
	if r.Journal != nil || r.Traffic != (Traffic{}) || len(r.Saves)+len(r.Finding)+len(r.Recorded)+len(r.Failure)+len(r.Logs) > 0 {
		return Encode(r)
	}
	le := binary.LittleEndian
	head := le.AppendUint64(le.AppendUint32(le.AppendUint32(nil, bareReport), r.Epoch), uint64(r.Round))
	return slices.Concat(head, r.Samples)
}

// DecodeReport reads a Report, however it was encoded. It may share memory with data.
func DecodeReport(data []byte) (*Report, error) {
	if len(data) < bareReportBytes || data[0] != bareReport {
		return Decode[Report](data)
	}
	le := binary.LittleEndian
	return &Report{Epoch: le.Uint32(data[4:]), Round: int(le.Uint64(data[8:])), Samples: data[bareReportBytes:]}, nil
}

// Encode serialises a control message.
func Encode(message any) []byte {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(message); err != nil {
		panic(err) // only a type that gob cannot carry gets here
	}
	return data.Bytes()
}

// Decode reads what Encode wrote.
func Decode[T any](data []byte) (*T, error) {
	message := new(T)
	return message, gob.NewDecoder(bytes.NewReader(data)).Decode(message)
}
