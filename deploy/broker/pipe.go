package broker

import (
	"bytes"
	"net"

	"github.com/nats-io/nats-server/v2/server"
)

// pipes connects clients within the broker's own process.
type pipes struct{ server *server.Server }

// InProcessConn implements nats.InProcessConnProvider.
func (p pipes) InProcessConn() (net.Conn, error) {
	conn, err := p.server.InProcessConn()
	return gathering{conn}, err
}

// gathering reads many of the server's writes at once. The server writes a batch
// of messages in pieces as small as 512 bytes, and a pipe, unlike a socket,
// hands over each by itself, which would wake the whole client for every piece.
type gathering struct{ net.Conn }

// Read goes on while it is in the middle of a message, whose rest is sure to follow.
func (g gathering) Read(p []byte) (n int, err error) {
	for err == nil && n < len(p) && !bytes.HasSuffix(p[:n], []byte("\n")) {
		var more int
		more, err = g.Conn.Read(p[n:])
		n += more
	}
	return n, err
}
