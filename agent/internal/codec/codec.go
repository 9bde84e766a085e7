// Package codec compresses what agents send.
package codec

import (
	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

// Kinds lists the codecs.
var Kinds = section.Table[Codec]{
	{Name: "quantise", Doc: "sends each coordinate's change in a few bits", New: func() Codec { return &Quantise{Bits: 4} }},
	{Name: "top-k", Doc: "sends only the coordinates that changed most", New: func() Codec { return &TopK{Share: 0.1} }},
	{Name: "random-k", Doc: "sends the change in some coordinates, drawn at random", New: func() Codec { return &RandomK{Share: 0.1} }},
	{Name: "qsgd", Doc: "sends the change's norm, and each coordinate's share of it, rounded at random", New: func() Codec { return &QSGD{Bits: 4} }},
}

// Codec is a scenario's compression section. Both ends keep their state in the
// arena that they are given. The widths are the strategy's, and the Mats below
// hold all those vectors, stacked.
type Codec interface {
	Encoder(widths []int, arena learn.Arena) Encoder
	Decoder(widths []int, arena learn.Arena) Decoder
}

type sizer interface {
	// TrialBytes returns the size that a payload would have with one trial.
	TrialBytes() int
}

// Encoder is the sender's end.
type Encoder interface {
	sizer
	// Encode appends at least one byte to payload. It replaces v by what the
	// neighbours will decode.
	Encode(s *learn.Step, v learn.Mat, payload []byte) []byte
	// Correct wraps the inbox of the round just encoded, so that what the
	// encoding left out stays with the agent and is not lost to the network.
	Correct(in learn.Inbox) learn.Inbox
}

// Decoder is one receiver's end. It sees every payload of its sender, in order.
type Decoder interface {
	sizer
	// Decode returns a Mat that is valid until the next call.
	Decode(payload []byte) (learn.Mat, error)
	// State returns all that the decoder remembers, which is what it last decoded.
	State() []float64
	// Apply is Decode for a state that is kept elsewhere.
	Apply(payload []byte, state []float64) error
}
