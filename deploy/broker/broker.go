// Package broker embeds a NATS server, with a credential and rights for each role.
package broker

import (
	"crypto/rand"
	"errors"
	"fmt"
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
)

// rights confine each role, in any run. The observer reads its taps and its own orders.
var rights = map[string]struct{ publish, subscribe []string }{
	Coordinator: {
		[]string{"welcome.>", "orders.>", "reply.>"},
		[]string{"hello.>", "reports.>", "command"},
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

// Secrets holds each role's password.
type Secrets map[string]string

// NewSecrets draws a password for each role.
func NewSecrets() Secrets {
	secrets := Secrets{}
	for role := range rights {
		secrets[role] = rand.Text()
	}
	return secrets
}

// Config says where a broker listens and whom it admits.
type Config struct {
	Host    string // default: loopback
	Port    int    // default: any free one
	Secrets Secrets
	Log     *zap.Logger
}

// Broker is a running server.
type Broker struct{ *server.Server }

// Start returns once the broker accepts clients.
func Start(config Config) (*Broker, error) {
	options := &server.Options{Host: config.Host, Port: config.Port, NoSigs: true, NoSystemAccount: true}
	if options.Host == "" {
		options.Host = "127.0.0.1"
	}
	if options.Port == 0 {
		options.Port = server.RANDOM_PORT
	}
	for role, right := range rights {
		options.Users = append(options.Users, &server.User{Username: role, Password: config.Secrets[role], Permissions: &server.Permissions{
			Publish: allow(right.publish), Subscribe: allow(right.subscribe),
		}})
	}
	s, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("starting the broker: %w", err)
	}
	log := &logger{SugaredLogger: config.Log.Sugar()}
	s.SetLogger(log, false, false)
	s.Start()
	if log.fatal != nil || !s.ReadyForConnections(time.Minute) {
		s.Shutdown()
		return nil, errors.Join(errors.New("the broker did not start"), log.fatal)
	}
	config.Log.Info("listening", zap.Stringer("address", s.Addr()))
	return &Broker{s}, nil
}

func allow(suffixes []string) *server.SubjectPermission {
	permission := &server.SubjectPermission{}
	for _, suffix := range suffixes {
		permission.Allow = append(permission.Allow, "psimesh.*."+suffix)
	}
	return permission
}

// Close stops the broker.
func (b *Broker) Close() {
	b.Shutdown()
	b.WaitForShutdown()
}

// logger keeps the server's banner out of the logs, and catches a fatal error,
// which is the only sign of a busy port.
type logger struct {
	*zap.SugaredLogger
	fatal error
}

func (l *logger) Noticef(string, ...any)            {}
func (l *logger) Tracef(string, ...any)             {}
func (l *logger) Fatalf(format string, args ...any) { l.fatal = fmt.Errorf(format, args...) }
