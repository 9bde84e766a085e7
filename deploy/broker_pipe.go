package deploy

import (
	"bytes"
	"net"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
)

// Dial connects as a role, from within this process.
func (b *Broker) Dial(role string, log *zap.Logger) (*NATSBus, error) {
	user, password := role, b.config.Secrets[role]
	if role == Agent {
		user, password = ownHost, b.ownPassword
	}
	return connect("", log, nats.InProcessServer(b), nats.UserInfo(user, password))
}

// InProcessConn opens a connection that needs no socket. It has yet to log in.
func (b *Broker) InProcessConn() (net.Conn, error) {
	conn, err := b.Server.InProcessConn()
	return batchingConn{conn}, err
}

// batchingConn reads many of the server's writes at once. The server writes a batch
// of messages in pieces as small as 512 bytes, and a pipe, unlike a socket,
// hands over each by itself, which would wake the whole client for every piece.
type batchingConn struct{ net.Conn }

// Read goes on while it is in the middle of a message, whose rest is sure to follow.
func (g batchingConn) Read(p []byte) (n int, err error) {
	for err == nil && n < len(p) && !bytes.HasSuffix(p[:n], []byte("\n")) {
		var more int
		more, err = g.Conn.Read(p[n:])
		n += more
	}
	return n, err
}
