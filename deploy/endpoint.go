package deploy

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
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
