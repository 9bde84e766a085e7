package kube

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/psimesh/psimesh/deploy"
)

const credentialsDir = "/credentials"

// access is how the roles get into the broker.
type access struct {
	secret map[string][]byte
	// forRole returns what one role is given, and no more.
	forRole func(role string) grant
}

type grant struct {
	Flags     []string
	Variables []variable
	Files     []secretFile
}

// variable has a Value, or else the Key of the Secret that holds it.
type variable struct{ Name, Value, Key string }

type secretFile struct{ Key, Path string }

func (r Run) access() (access, error) {
	if r.Outside.URLs != "" {
		return outsideAccess(r.Outside)
	}
	return ownAccess(r.Name + "-broker:4222"), nil
}

// ownAccess draws a password for each role. Only the broker gets all of them.
func ownAccess(address string) access {
	secret := map[string][]byte{}
	for role, password := range deploy.NewSecrets() {
		secret[role] = []byte(password)
	}
	file := func(role string) secretFile { return secretFile{role, path.Join(role, "password")} }
	return access{secret, func(role string) (g grant) {
		if role == Broker {
			for _, holder := range slices.Sorted(maps.Keys(secret)) {
				g.Files = append(g.Files, file(holder))
			}
			return g
		}
		return grant{
			Flags:     []string{"--password-file=" + path.Join(credentialsDir, file(role).Path)},
			Variables: []variable{{Name: "NATS_URL", Value: address}},
			Files:     []secretFile{file(role)},
		}
	}}
}

// outsideAccess gives every role one login.
func outsideAccess(e deploy.Endpoint) (access, error) {
	secret := map[string][]byte{}
	g := grant{Variables: []variable{{Name: "NATS_URL", Value: e.URLs}}}
	if e.User != "" {
		g.Variables = append(g.Variables, variable{Name: "NATS_USER", Value: e.User})
	}
	if e.TLSFirst {
		g.Flags = append(g.Flags, "--tlsfirst")
	}
	if e.Token != "" {
		secret["token"] = []byte(e.Token)
		g.Variables = append(g.Variables, variable{Name: "NATS_TOKEN", Key: "token"})
	}
	if err := e.ReadPassword(); err != nil {
		return access{}, err
	}
	if e.Password != "" {
		// A file, unlike a variable, follows a change of the Secret.
		secret["password"] = []byte(e.Password)
		g.Files = append(g.Files, secretFile{"password", "password"})
		g.Flags = append(g.Flags, "--password-file="+path.Join(credentialsDir, "password"))
	}
	for _, file := range []struct{ source, key, variable string }{
		{e.CredsFile, "creds", "NATS_CREDS"}, {e.NKeyFile, "nkey", "NATS_NKEY"},
		{e.CAFile, "ca.crt", "NATS_CA"}, {e.CertFile, "tls.crt", "NATS_CERT"}, {e.KeyFile, "tls.key", "NATS_KEY"},
	} {
		if file.source == "" {
			continue
		}
		data, err := os.ReadFile(file.source)
		if err != nil {
			return access{}, fmt.Errorf("reading a credential for the Secret: %w", err)
		}
		secret[file.key] = data
		g.Files = append(g.Files, secretFile{file.key, file.key})
		g.Variables = append(g.Variables, variable{Name: file.variable, Value: path.Join(credentialsDir, file.key)})
	}
	return access{secret, func(string) grant { return g }}, nil
}
