package plan

import "math"

// Timing says how a run's rounds relate to time. Times are in seconds.
type Timing struct {
	Mode TimingMode
	// Period lies between the starts of two rounds. Where agents wait for their frames, it is only the least.
	Period float64
	// Deadline is how long after its start a round closes.
	Deadline float64
	// FrameBytes, if set, is what a frame counts for on the network before compression.
	FrameBytes float64
}

// TimingMode is how the network bears on the rounds.
type TimingMode int

// The modes.
const (
	Untimed  TimingMode = iota
	Waiting             // a round takes as long as its frames do
	Deadline            // rounds keep their period, and a frame that is too slow is late
	Ticking             // agents are asynchronous, and a round is one tick of their clocks
)

// Device is how fast an agent computes and reaches the network.
type Device struct {
	Compute          float64 // seconds for one gradient
	Uplink, Downlink float64 // bits a second, or 0 for no limit
}

// Channel is one direction of a link.
type Channel struct {
	Latency, Jitter float64 // seconds
	Bandwidth       float64 // bits a second, or 0 for no limit
}

// Transfer returns how long some bits take at a rate, which may be 0 for no limit.
func Transfer(bits, rate float64) float64 {
	if rate == 0 {
		return 0
	}
	return bits / rate
}

// Travel returns the latency of one frame, given a uniform draw for its jitter.
func (c Channel) Travel(draw float64) float64 {
	return max(c.Latency+float64(c.Jitter*(2*draw-1)), 0)
}

// Transmit returns how long a frame occupies the link, after Marfoq et al. Upload and download are
// the times of all the frames that share the sender's uplink and the receiver's downlink.
func (c Channel) Transmit(bits, upload, download float64) float64 {
	return max(Transfer(bits, c.Bandwidth), upload, download)
}

// Periods returns how many periods a time takes up. Rounding errors do not add one.
func (t Timing) Periods(seconds float64) int {
	const slack, most = 1e-9, math.MaxInt32
	return int(min(max(math.Ceil(seconds/t.Period-slack), 0), most))
}

// A reading of an agent's clock travels among the Samples: a mark, a round, and the seconds at which the agent ended it.
const (
	readingMark   = 0.5
	readingLength = 3
)

// AppendReading lays one out.
func AppendReading(samples []float64, round int, seconds float64) []float64 {
	return append(samples, readingMark, float64(round), seconds)
}

// Reading returns a record's seconds, if it is a reading.
func Reading(record []float64) (seconds float64, ok bool) {
	return record[readingLength-1], record[SampleAgent] == readingMark
}
