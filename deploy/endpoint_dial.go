package deploy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
)

// AwaitPassword is ReadPassword for a file that the broker may have yet to write.
func (e *Endpoint) AwaitPassword(ctx context.Context, log *zap.Logger) error {
	return retry(ctx, log, "waiting for the password file "+e.PasswordFile, func() (bool, error) {
		err := e.ReadPassword()
		return errors.Is(err, fs.ErrNotExist), err
	})
}

// login reads the password's file at each connection, in case it was changed. A
// process that has given up root may no longer be able to, and keeps what it read before.
func (e Endpoint) login() (user, password string) {
	if password, err := ReadPasswordFile(e.PasswordFile); err == nil {
		return e.User, password
	}
	return e.User, e.Password
}

func (e Endpoint) options() ([]nats.Option, error) {
	if err := e.ReadPassword(); err != nil {
		return nil, err
	}
	options := []nats.Option{nats.Token(e.Token)}
	if e.Password != "" {
		options = append(options, nats.UserInfoHandler(e.login))
	}
	if e.CredsFile != "" {
		options = append(options, nats.UserCredentials(e.CredsFile))
	}
	if e.NKeyFile != "" {
		option, err := nats.NkeyOptionFromSeed(e.NKeyFile)
		if err != nil {
			return nil, err
		}
		options = append(options, option)
	}
	if e.CertFile != "" {
		options = append(options, nats.ClientCert(e.CertFile, e.KeyFile))
	}
	if e.CAFile != "" {
		options = append(options, nats.RootCAs(e.CAFile))
	}
	if e.TLSFirst {
		options = append(options, nats.TLSHandshakeFirst())
	}
	return options, nil
}

// Dial connects, or fails at once.
func (e Endpoint) Dial(log *zap.Logger) (*NATSBus, error) {
	options, err := e.options()
	var bus *NATSBus
	if err == nil {
		bus, err = connect(e.URLs, log, options...)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot connect to NATS at %s: %w%s", e.URLs, err, advice(err))
	}
	return bus, nil
}

// Await connects once the broker is up. It fails only on what waiting cannot mend.
func (e Endpoint) Await(ctx context.Context, log *zap.Logger) (bus *NATSBus, err error) {
	if err := e.AwaitPassword(ctx, log); err != nil {
		return nil, err
	}
	err = retry(ctx, log, "waiting for the broker at "+e.URLs, func() (bool, error) {
		bus, err = e.Dial(log)
		return unreachable(err), err
	})
	return bus, err
}

func advice(err error) string {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "; name the broker's certificate authority with --tlsca"
	}
	if errors.Is(err, nats.ErrAuthorization) {
		return "; give a credential that the broker knows, with --password-file, --creds, or NATS_USER and NATS_PASSWORD"
	}
	if unreachable(err) {
		return "; the broker is down, or out of reach"
	}
	return ""
}

// retry calls try until it no longer asks for another go, and says now and then what it waits for.
func retry(ctx context.Context, log *zap.Logger, what string, try func() (again bool, err error)) error {
	const pause, reminders = 200 * time.Millisecond, 10 * time.Second
	for reminded := (time.Time{}); ; {
		again, err := try()
		if !again {
			return err
		}
		if time.Since(reminded) > reminders {
			log.Info(what, zap.NamedError("cause", errors.Unwrap(err)))
			reminded = time.Now()
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
