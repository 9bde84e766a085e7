package deploy

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/psimesh/psimesh/internal/format"
)

// Endpoint is where a broker is, and how to get in.
type Endpoint struct {
	URLs     string `json:"urls"` // separated by commas
	User     string `json:"user,omitempty"`
	Password string `json:"password,omitempty"`
	Token    string `json:"token,omitempty"`

	PasswordFile string `json:"password_file,omitempty"`
	CredsFile    string `json:"creds_file,omitempty"`
	NKeyFile     string `json:"nkey_file,omitempty"`
	CertFile     string `json:"cert_file,omitempty"`
	KeyFile      string `json:"key_file,omitempty"`
	CAFile       string `json:"ca_file,omitempty"`
	TLSFirst     bool   `json:"tls_first,omitempty"`
}

// Files points to the fields that name a file.
func (e *Endpoint) Files() []*string {
	return []*string{&e.PasswordFile, &e.CredsFile, &e.NKeyFile, &e.CertFile, &e.KeyFile, &e.CAFile}
}

// Normalise checks e, makes its paths absolute, and moves a credential out of
// the URLs, which can then be shown. It must come before any other use of what
// a user typed.
func (e *Endpoint) Normalise() error {
	var urls []string
	var credential *url.Userinfo
	for text := range strings.SplitSeq(e.URLs, ",") {
		u, err := parseURL(strings.TrimSpace(text))
		if err != nil {
			return fmt.Errorf("NATS URL number %d %w", len(urls)+1, err)
		}
		if u.User != nil {
			if credential != nil && credential.String() != u.User.String() {
				return errors.New("the NATS URLs hold different credentials; one must serve for the whole cluster")
			}
			credential, u.User = u.User, nil
		}
		urls = append(urls, u.String())
	}
	e.URLs = strings.Join(urls, ",")
	if password, ok := credential.Password(); ok {
		e.User = credential.Username()
		e.Password = password
		e.PasswordFile = ""
	} else if credential != nil {
		e.Token = credential.Username()
	}
	if (e.CertFile == "") != (e.KeyFile == "") {
		return errors.New("a TLS certificate and its key go together: give both --tlscert and --tlskey")
	}
	for _, path := range e.Files() {
		if *path != "" {
			var err error
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	return nil
}

// parseURL never repeats the text in an error, since it may hold a password.
func parseURL(text string) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		text = "nats://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return nil, errors.New("is not like nats://HOST:PORT; a password with special characters is best given in NATS_PASSWORD")
	}
	switch u.Scheme {
	case "nats", "tls", "ws", "wss":
		return u, nil
	}
	return nil, errors.New("must begin with nats://, tls://, ws:// or wss://")
}

// WithoutSecrets returns what may be written down. The names of files may.
func (e Endpoint) WithoutSecrets() Endpoint {
	e.Password, e.Token = "", ""
	return e
}

// ReadPassword fills in the password from its file, if there is one.
func (e *Endpoint) ReadPassword() (err error) {
	if e.PasswordFile == "" || e.Password != "" {
		return nil
	}
	e.Password, err = ReadPasswordFile(e.PasswordFile)
	return err
}

// ReadPasswordFile reads a file that holds one password, and never returns an empty one.
func ReadPasswordFile(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = io.ReadAll(format.Decode(bytes.NewReader(data)))
	}
	password := strings.TrimSpace(string(data))
	if err == nil && password == "" {
		err = fmt.Errorf("the password file %s is empty", path)
	}
	return password, err
}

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
