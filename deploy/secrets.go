package deploy

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
)

// Secrets holds each role's password.
type Secrets map[string]string

var holders = []string{Coordinator, Agent, Observer, Operator, route}

// NewSecrets draws a password for each role.
func NewSecrets() Secrets {
	secrets := Secrets{}
	for _, role := range holders {
		secrets[role] = rand.Text()
	}
	return secrets
}

// PasswordFile is the place of a role's password. Each has a folder to itself,
// which a container can be given alone.
func PasswordFile(dir, role string) string { return filepath.Join(dir, role, "password") }

// KeepSecrets reads the passwords in dir, and draws those that are not there yet.
// Brokers that start together on one folder end up with the same.
func KeepSecrets(dir string) (Secrets, error) {
	secrets := NewSecrets()
	for role, drawn := range secrets {
		path := PasswordFile(dir, role)
		password, err := ReadPasswordFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			if err = createWhole(path, drawn+"\n"); err == nil || errors.Is(err, fs.ErrExist) {
				password, err = ReadPasswordFile(path)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("keeping the broker's passwords: %w", err)
		}
		secrets[role] = password
	}
	return secrets, nil
}

// createWhole makes a file that only its owner can read, and no one sees half written.
func createWhole(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // the link is what counts
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Link(draft.Name(), path)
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
