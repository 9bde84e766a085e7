// Package proto defines all that is sent or stored: subjects, frames, taps, control
// messages, plans, checkpoints and journals. It is not a supported API.
//
// Frames and taps are raw little-endian floats behind a small header. Heartbeats
// are JSON, so that any two releases can refuse each other by name. All else is
// protobuf. Its schema is in internal/schema, apart from the structs here, so
// renaming a Go field changes nothing that is stored.
package proto

// Version changes whenever roles of two releases could no longer work together.
const Version = 2
