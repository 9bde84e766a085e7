package deploy

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/psimesh/psimesh/internal/transport"
)

const (
	pingPeriod = 500 * time.Millisecond
	// Silence is counted in ticks, so that a pause of this process is not blamed on the broker.
	watchTick     = 250 * time.Millisecond
	ticksToDoubt  = 5
	ticksToHangUp = 24
)

// Link implements transport.Bus. It asks nothing of the client, which holds its lock while it dials or writes.
func (b *NATSBus) Link() transport.Link {
	b.mu.Lock()
	defer b.mu.Unlock()
	link := b.link
	if link.Down == "" && b.quietTicks >= ticksToDoubt {
		link.Down = fmt.Sprintf("the broker at %s does not answer: it is paused or overloaded, or the network to it is down", b.urls)
	}
	if !b.pingSent.IsZero() {
		link.RoundTrip = max(link.RoundTrip, time.Since(b.pingSent))
	}
	return link
}

func (b *NATSBus) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

// ping keeps the broker talking, and times its answers.
func (b *NATSBus) ping() {
	for {
		select {
		case <-b.closed:
			return
		case <-time.After(pingPeriod):
		}
		if b.reconnecting.Load() {
			continue
		}
		sent := time.Now()
		b.update(func() { b.pingSent = sent })
		err := b.conn.FlushTimeout(time.Hour) // it ends with the connection
		roundTrip := time.Since(sent)
		b.readLimit(b.conn)
		stats := b.conn.Stats()
		b.update(func() {
			b.pingSent = time.Time{}
			b.link.SentBytes, b.link.ReceivedBytes = int64(stats.OutBytes), int64(stats.InBytes)
			if err == nil {
				b.link.RoundTrip = roundTrip
			}
		})
	}
}

// watch gives up a socket from which nothing comes, so that another node is tried.
func (b *NATSBus) watch(sockets *dialer) {
	tick := time.NewTicker(watchTick)
	defer tick.Stop()
	for quiet := 0; ; {
		select {
		case <-b.closed:
			return
		case <-tick.C:
		}
		quiet++
		if sockets.alive.Swap(false) || b.reconnecting.Load() {
			quiet = 0
		}
		b.update(func() { b.quietTicks = quiet })
		if quiet == ticksToHangUp {
			sockets.hangUp()
		}
	}
}

func (b *NATSBus) onDisconnect(_ *nats.Conn, err error) {
	b.reconnecting.Store(true)
	cause := "the connection to it was lost"
	if errors.Is(err, net.ErrClosed) {
		cause = "it has stopped answering"
	} else if err != nil && !errors.Is(err, io.EOF) {
		cause += " (" + err.Error() + ")"
	}
	b.update(func() { b.link.Down = fmt.Sprintf("the broker at %s is out of reach: %s", b.urls, cause) })
	b.log.Load().Warn("lost the broker; reconnecting", zap.String("cause", cause))
}

func (b *NATSBus) onReconnect(c *nats.Conn) {
	b.awaitLimit(c)
	b.update(func() {
		b.link.Down = ""
		b.link.Reconnects++
	})
	b.reconnecting.Store(false)
	b.log.Load().Info("reconnected", zap.String("broker", c.ConnectedAddr()))
}

// onClose is for a broker that has sent the client away for good.
func (b *NATSBus) onClose(c *nats.Conn) {
	b.reconnecting.Store(false)
	b.refuse(fmt.Sprintf("has closed the connection for good: %v", c.LastError()))
}

var violation = regexp.MustCompile(`Violation for (Publish|Subscription) to "([^"]*)"`)

func (b *NATSBus) onError(_ *nats.Conn, s *nats.Subscription, err error) {
	switch refused := violation.FindStringSubmatch(err.Error()); {
	case refused != nil:
		right := strings.NewReplacer("Publish", "publish", "Subscription", "subscribe").Replace(refused[1])
		b.refuse(fmt.Sprintf("refuses this user the right to %s to %s; docs/clusters.md lists the rights of each role", right, refused[2]))
	case errors.Is(err, nats.ErrMaxSubscriptionsExceeded):
		b.refuse("refuses a subscription past its limit, max_subscriptions; a host needs one for each agent that it hears, so raise the limit or use more hosts")
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired), errors.Is(err, nats.ErrAuthRevoked):
		b.loginFailed(err)
	case errors.Is(err, net.ErrClosed): // onDisconnect tells of it
	default:
		if errors.Is(err, nats.ErrSlowConsumer) {
			b.suspect(s)
		}
		b.log.Load().Warn("trouble with the broker", zap.Error(err))
	}
}

// refuse keeps the first refusal. The later ones follow from it.
func (b *NATSBus) refuse(what string) {
	b.update(func() { b.link.Refusal = cmp.Or(b.link.Refusal, "the broker at "+b.urls+" "+what) })
}

// loginFailed is no refusal for good, since a file of credentials is read again at each try.
func (b *NATSBus) loginFailed(err error) {
	cause := fmt.Sprintf("the broker at %s no longer accepts this credential (%v)", b.urls, err)
	var known bool
	b.update(func() {
		known = b.link.Down == cause
		b.link.Down = cause
	})
	if !known {
		b.log.Load().Warn(cause + "; trying on, and reading the password or credentials file again each time")
	}
}
