package node

import (
	"encoding/binary"
	"math"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/plan"
)

// A synchronous frame carries its time in a stamp, after the payload. The hash leaves
// it out, so that a run whose agents wait for every frame has the digest of lockstep.
type stamp struct {
	ready  float64 // when the frame was computed; under a deadline, from the start of its exchange
	upload float64 // how long the sender's uplink takes for all that it sends
	every  int     // the sender takes part in one round of so many
}

const stampBytes = 24

func stampOf(payload []byte) stamp {
	data, le := (*[stampBytes]byte)(payload[len(payload)-stampBytes:]), binary.LittleEndian
	return stamp{ready: math.Float64frombits(le.Uint64(data[:])), upload: math.Float64frombits(le.Uint64(data[8:])), every: int(le.Uint64(data[16:]))}
}

func (s stamp) appendTo(frame []byte) []byte {
	le := binary.LittleEndian
	frame = le.AppendUint64(frame, math.Float64bits(s.ready))
	frame = le.AppendUint64(frame, math.Float64bits(s.upload))
	return le.AppendUint64(frame, uint64(s.every))
}

// roundClock is a synchronous agent's time.
type roundClock struct {
	now []float64 // one number, in the arena

	// This much is the current exchange's.
	stamped  payloadTable
	download float64 // under a deadline
	awaited  Arrival
	late     plan.FaultTally // nobody reads it, since the lateness is no fault's
}

func (n *Node) hasDeadline() bool { return n.program.Timing.Mode == plan.Deadline }

// roundsPerUpdate is above 1 for an agent that cannot keep the period, and skips rounds as on the wall clock.
func (n *Node) roundsPerUpdate() int {
	if !n.hasDeadline() {
		return 1
	}
	return max(n.timing.Periods(n.updateSeconds()), 1)
}

// addStamp ends a frame.
func (n *Node) addStamp(frame []byte, round, payloadBytes int) []byte {
	t, now := n.timing, &n.clock.now[0]
	if t.Mode == plan.Waiting && t.Period > 0 {
		*now = max(*now, float64(round-1)*t.Period)
	}
	*now += n.computeSeconds()
	s := stamp{ready: *now, every: 1}
	// What an agent computed while it combined counts towards its next frame, however many rounds it skips.
	if t.Mode == plan.Deadline && payloadBytes > 0 {
		s.every = n.roundsPerUpdate()
		s.ready = max(*now-float64(float64(s.every-1)*t.Period), 0)
		*now = 0
	}
	if t.device.Uplink > 0 && payloadBytes > 0 {
		s.upload = n.bitsOut() / t.device.Uplink
	}
	n.tally.PayloadBytes += stampBytes
	return s.appendTo(frame)
}

// bitsOut returns what the latest frame puts on the agent's uplink.
func (n *Node) bitsOut() float64 {
	messages, encoders := len(n.reachable), n.encoders
	if n.addresser != nil {
		messages, encoders = n.addresser.messages, n.addresser.encoders
	}
	plain := 8 * num.Sum(n.widths)
	if len(encoders) > 0 {
		return n.timing.bits(messages*encoders[0].TrialBytes(), plain)
	}
	return n.timing.bits(messages*plain, plain)
}

// wait moves the agent's clock to the end of an exchange: to when the last frame that it uses has come.
func (n *Node) wait() {
	now, stamped := &n.clock.now[0], &n.clock.stamped
	switch {
	case n.timing.Mode == plan.Deadline:
	case n.disturbed && n.faults.idle:
		// It waits for nothing, and its time passes with that of its neighbours.
		for i := range stamped.places {
			*now = max(*now, stampOf(stamped.of(i)).ready)
		}
	default:
		*now = max(*now, n.lastArrival(stamped))
	}
	const nanoseconds = 1e9 // so that rounding errors do not add up over the rounds
	*now = math.RoundToEven((*now+n.computeSeconds())*nanoseconds) / nanoseconds
}

// lastArrival notes which frame came last, and returns when.
func (n *Node) lastArrival(stamped *payloadTable) float64 {
	in, awaited := &n.inbox, &n.clock.awaited
	used := in.linksInUse()
	*awaited = Arrival{}
	latest, found := int32(0), false
	if t := n.timing; t.onlyLatency && t.device.Downlink == 0 && in.inPlace {
		awaited.At, latest, found = lastByLatency(stamped, used, t.channels)
	}
	if !found {
		*awaited, latest = n.lastOnAnyLinks(stamped, used)
	}
	if awaited.At > 0 {
		awaited.From = in.neighbours[latest]
	}
	return awaited.At
}

// lastByLatency is the fast path, for when every neighbour sent a frame. It fails if any sender's uplink took time.
func lastByLatency(stamped *payloadTable, used []int32, channels []plan.Channel) (last float64, latest int32, ok bool) {
	table, places := stamped.table, stamped.places
	// Times are never negative, so their bits order as they do, and compare without a branch.
	var lastBits, uploadBits uint64
	for _, i := range used {
		s := stampOf(table[places[i]])
		uploadBits |= math.Float64bits(s.upload)
		arrival := math.Float64bits(s.ready + channels[i].Latency)
		if arrival > lastBits {
			latest = i
		}
		lastBits = max(lastBits, arrival)
	}
	return math.Float64frombits(lastBits), latest, uploadBits == 0
}

func (n *Node) lastOnAnyLinks(stamped *payloadTable, used []int32) (last Arrival, latest int32) {
	t, in := n.timing, &n.inbox
	download := 0.0
	if t.device.Downlink > 0 {
		for _, i := range used {
			download += n.bitsFrom(int(i), in.bytesFrom(int(i))) / t.device.Downlink
		}
	}
	for _, i := range used {
		bytes := in.bytesFrom(int(i))
		if bytes == 0 {
			continue
		}
		s, c := stampOf(stamped.of(int(i))), &t.channels[i]
		if at := s.ready + c.Travel(t.jitters[i]) + c.Transmit(n.bitsFrom(int(i), bytes), s.upload, download); at > last.At {
			last = Arrival{At: at, Upload: s.upload, Download: download}
			latest = i
		}
	}
	return last, latest
}

// Arrival is the last frame that an agent waited for in an exchange. At is 0 if there was none.
type Arrival struct {
	From int
	At   float64
	// Upload and Download are how long the sender's uplink and the agent's downlink were busy.
	Upload, Download float64
}

// Clock returns the time of an agent that waits for its frames, and the last one that it waited for.
func (n *Node) Clock() (seconds float64, awaited Arrival) { return n.clock.now[0], n.clock.awaited }

// bitsFrom returns what so many bytes on link i count for. A codec packs trials into shared bytes,
// so its frames count as those of one trial, and their time depends on neither the trials nor their groups.
func (n *Node) bitsFrom(i, bytes int) float64 {
	if n.inbox.links == nil {
		return n.timing.bits(bytes/n.w.Lanes, 8*num.Sum(n.widths))
	}
	l := &n.inbox.links[i]
	if l.decoder != nil && bytes > 0 {
		return n.timing.bits(l.decoder.TrialBytes(), 8*num.Sum(l.widths))
	}
	return n.timing.bits(bytes/n.w.Lanes, 8*num.Sum(l.widths))
}

// takeStamps begins a Combine, and has the payloads leave their stamps out.
func (n *Node) takeStamps(s *learn.Step, bare *payloadTable) error {
	t := n.timing
	n.clock.stamped = *bare
	bare.trailer = stampBytes
	n.clock.download = 0
	if !t.onlyLatency {
		t.jitterKey.At(n.index, s.Exchange, s.Round).Uniforms(t.jitters)
	}
	if !n.hasDeadline() || t.device.Downlink == 0 {
		return nil
	}
	for i := range bare.places {
		message, err := n.messageIn(bare.of(i))
		if err != nil {
			return err
		}
		if !n.faults.links[i].unheard {
			n.clock.download += n.bitsFrom(i, len(message)) / t.device.Downlink
		}
	}
	return nil
}

// missDeadline postpones the frame of link i if the network is too slow for it. A link
// that a frame occupies for longer than the period has no room for those in between.
func (n *Node) missDeadline(frame *fault.Frame, i int) {
	t, s := n.timing, stampOf(n.clock.stamped.of(i))
	transmit := t.channels[i].Transmit(n.bitsFrom(i, n.inbox.links[i].bytes), s.upload, n.clock.download)
	arrival := s.ready + t.channels[i].Travel(t.jitters[i]) + transmit
	late := t.Periods(arrival - t.Deadline/float64(n.program.Exchanges))
	carried := max((t.Periods(transmit)+s.every-1)/s.every, 1) * s.every
	if late == 0 {
		return
	}
	n.tally.Late += frame.Alive()
	frame.Tally = &n.clock.late
	for trial := range frame.Delay {
		if frame.Round%carried == 0 {
			frame.Postpone(trial, late)
		} else {
			frame.Lose(trial)
		}
	}
}
