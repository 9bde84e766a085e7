//go:build !linux

package relay

import (
	"errors"
	"net"
	"os"
)

// Supported reports whether the package works on this system.
const Supported = false

// Relay serves any number of children.
type Relay struct{}

// New starts a relay.
func New(func() (net.Conn, error)) (*Relay, error) { return nil, errors.ErrUnsupported }

// Attach returns the files for a child to inherit.
func (*Relay) Attach() ([]*os.File, error) { return nil, errors.ErrUnsupported }

// Close stops the relay.
func (*Relay) Close() {}

// Inherited is the child's end.
func Inherited() (net.Conn, error) { return nil, errors.ErrUnsupported }
