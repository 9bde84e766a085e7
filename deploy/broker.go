package deploy

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"
)

// The roles, which are also the broker's user names.
const (
	Coordinator = "coordinator"
	Agent       = "agent"
	Observer    = "observer"
	Operator    = "operator" // a person's status, logs, fault and observe commands
	route       = "route"    // another node of the same cluster
)

// ownHost is the agents' user within the broker's own process, which holds every
// password anyway. It has no list of rights, to be checked for each frame, so its
// password never leaves the process.
const ownHost = "own-host"

const (
	// handshakeSeconds allows for a machine that starts many processes at once.
	handshakeSeconds = 30
	// A node that is down is dialled every second.
	triesPerReport = 60
	routePing      = 2 * time.Second
)

// rights confine each role, in any run. The observer reads its taps and its own orders.
// The coordinator may do all that an operator may, so that its machine needs one password.
var rights = map[string]struct{ publish, subscribe []string }{
	Coordinator: {
		[]string{"welcome.>", "orders.>", "reply.>", "ended", "command"},
		[]string{"hello.>", "reports.>", "ended", "command", "reply.>", "watch.>"},
	},
	Agent: {
		[]string{"psi.>", "want.>", "tap.>", "watch.>", "hello.host", "reports.host.*"},
		[]string{"psi.>", "want.>", "receipt.>", "welcome.host.*", "orders.host.*"},
	},
	Observer: {
		[]string{"receipt.>", "hello.observer", "reports.observer"},
		[]string{"tap.>", "welcome.observer", "orders.observer"},
	},
	Operator: {[]string{"command"}, []string{"reply.>", "watch.>"}},
}

// namePrefix lets a client tell our broker, which enforces the rights, from another.
const namePrefix = "psimesh-"

// IsOurBroker reports whether a server of this name is one that StartBroker started.
func IsOurBroker(serverName string) bool { return strings.HasPrefix(serverName, namePrefix) }

// BrokerConfig says where a broker listens and whom it admits.
type BrokerConfig struct {
	Listen  string // HOST:PORT; default: any free port on loopback
	Secrets Secrets
	Log     *zap.Logger

	// A node of a cluster listens for the others at Cluster, and dials Routes.
	Cluster string
	Routes  []string

	// With a certificate, clients must use TLS.
	CertFile, KeyFile string
}

// Broker is a running server.
type Broker struct {
	*server.Server
	config      BrokerConfig
	ownPassword string
}

// StartBroker returns once the broker accepts clients.
func StartBroker(config BrokerConfig) (*Broker, error) {
	ownPassword := rand.Text()
	options, err := config.options(ownPassword)
	if err != nil {
		return nil, err
	}
	s, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("starting the broker: %w", err)
	}
	log := &logger{SugaredLogger: config.Log.Sugar()}
	s.SetLogger(log, false, false)
	s.Start()
	for deadline := time.Now().Add(time.Minute); !s.ReadyForConnections(time.Millisecond); {
		if cause := log.fatal.Load(); cause != nil || time.Now().After(deadline) {
			s.Shutdown()
			return nil, fmt.Errorf("the broker did not start: %s", *cmp.Or(cause, new("it took over a minute")))
		}
	}
	config.Log.Info("listening", zap.Stringer("address", s.Addr()))
	return &Broker{s, config, ownPassword}, nil
}

func (c BrokerConfig) options(ownPassword string) (_ *server.Options, err error) {
	o := &server.Options{ServerName: namePrefix + rand.Text()[:8], NoSigs: true, NoSystemAccount: true, AuthTimeout: handshakeSeconds}
	if o.Host, o.Port, err = splitAddress(cmp.Or(c.Listen, "127.0.0.1:0")); err != nil {
		return nil, err
	}
	for role, right := range rights {
		o.Users = append(o.Users, &server.User{Username: role, Password: c.Secrets[role], Permissions: &server.Permissions{
			Publish: allow(right.publish), Subscribe: allow(right.subscribe),
		}})
	}
	o.Users = append(o.Users, &server.User{Username: ownHost, Password: ownPassword})
	// Each connection has a cache of its own. With more agents than that holds, the shared one only churns.
	o.NoSublistCache = true
	// A client on a slow link is kept for as long as it takes any bytes.
	o.WriteTimeout = server.WriteTimeoutPolicyRetry
	if c.CertFile+c.KeyFile != "" {
		if o.TLSConfig, err = server.GenTLSConfig(&server.TLSConfigOpts{CertFile: c.CertFile, KeyFile: c.KeyFile}); err != nil {
			return nil, err
		}
		o.TLSTimeout = handshakeSeconds
	}
	if c.Cluster == "" {
		return o, nil
	}
	// Clients keep to the addresses that they were given, which may be the only ones they can reach.
	o.Cluster = server.ClusterOpts{Name: "psimesh", Username: route, Password: c.Secrets[route], AuthTimeout: handshakeSeconds, NoAdvertise: true}
	o.Cluster.PingInterval, o.ConnectErrorReports, o.ReconnectErrorReports = routePing, triesPerReport, triesPerReport
	for _, address := range c.Routes {
		if _, _, err := splitAddress(address); err != nil {
			return nil, err
		}
		o.Routes = append(o.Routes, &url.URL{Scheme: "nats-route", User: url.UserPassword(route, c.Secrets[route]), Host: address})
	}
	o.Cluster.Host, o.Cluster.Port, err = splitAddress(c.Cluster)
	return o, err
}

func splitAddress(address string) (host string, port int, err error) {
	host, portText, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return "", 0, fmt.Errorf("the address %q is not like HOST:PORT, such as 127.0.0.1:4222", address)
	}
	return host, cmp.Or(int(number), server.RANDOM_PORT), nil
}

func allow(suffixes []string) *server.SubjectPermission {
	permission := &server.SubjectPermission{}
	for _, suffix := range suffixes {
		permission.Allow = append(permission.Allow, "psimesh.*."+suffix)
	}
	return permission
}

// Ready is nil while the broker accepts clients.
func (b *Broker) Ready() error {
	if !b.Running() {
		return errors.New("the broker has stopped")
	}
	return nil
}

// Close stops the broker. It does not wait long for a client that has stopped reading.
func (b *Broker) Close() {
	var impatient <-chan time.Time
	if clients, err := b.Connz(nil); err == nil && slices.ContainsFunc(clients.Conns, func(c *server.ConnInfo) bool { return c.Pending > 0 }) {
		impatient = time.After(time.Second)
	}
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		b.Shutdown()
		b.WaitForShutdown()
	}()
	select {
	case <-closed:
	case <-impatient:
	}
}

// logger keeps the server's banner out of the logs, and catches a fatal error,
// which is the only sign of a busy port.
type logger struct {
	*zap.SugaredLogger
	fatal atomic.Pointer[string]
}

func (l *logger) Noticef(string, ...any)            {}
func (l *logger) Tracef(string, ...any)             {}
func (l *logger) Fatalf(format string, args ...any) { l.fatal.Store(new(fmt.Sprintf(format, args...))) }

// Warnf drops the advice to hash passwords, which is for those that people choose and store.
func (l *logger) Warnf(format string, args ...any) {
	if !strings.HasPrefix(format, "Plaintext passwords") {
		l.SugaredLogger.Warnf(format, args...)
	}
}
