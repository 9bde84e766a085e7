package compose

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// Compose can only mount whole folders, and a scenario's may be a home folder.
// So the coordinator mounts none of the user's. A container without a network
// does, and copies what the coordinator asks for as it starts to a shared volume.
// After that it hands nothing over, but it stays until the coordinator has gone,
// since `up --exit-code-from` stops the stack when any container exits.

const (
	filesDir   = "/files"
	socketName = "socket"
)

// ServeFiles is the container that holds the user's folders.
func ServeFiles(ctx context.Context) error { return serveFiles(ctx, "/", filesDir) }

// serveFiles copies from the mounts under root to the same places under shared.
func serveFiles(ctx context.Context, root, shared string) error {
	if err := clearShared(shared); err != nil {
		return err
	}
	defer clearShared(shared) //nolint:errcheck // the next start clears it too
	// BecomeOwner goes by this folder's owner.
	if err := copyFolder(root, shared, scenarioDir); err != nil {
		return err
	}
	listener, err := net.Listen("unix", filepath.Join(shared, socketName))
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	conn, err := listener.Accept()
	_ = listener.Close() // only one coordinator is served
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer conn.Close() //nolint:errcheck // nothing is left to send
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	for requests, answers := json.NewDecoder(conn), json.NewEncoder(conn); ; {
		var name, failure string
		if requests.Decode(&name) != nil || name == "" {
			break
		}
		if err := copyFile(root, shared, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			failure = err.Error()
		}
		if answers.Encode(failure) != nil {
			break
		}
	}
	_, _ = io.Copy(io.Discard, conn) // until the coordinator has gone
	return nil
}

func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func clearShared(shared string) error {
	entries, err := os.ReadDir(shared)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(shared, entry.Name())))
	}
	return err
}

// copyFile keeps the file's owner and mode, so that no one reads it who could not before.
func copyFile(root, shared, name string) error {
	name = path.Clean(name)
	if !strings.HasPrefix(name, projectDir+"/") && !strings.HasPrefix(name, scenarioDir+"/") {
		return fs.ErrNotExist
	}
	info, err := os.Stat(filepath.Join(root, name))
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	if err := os.MkdirAll(filepath.Join(shared, path.Dir(name)), 0o755); err != nil {
		return err
	}
	from, err := os.Open(filepath.Join(root, name))
	if err != nil {
		return err
	}
	defer from.Close() //nolint:errcheck // only read
	to, err := os.OpenFile(filepath.Join(shared, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if errors.Is(err, fs.ErrExist) { // it was asked for before
		return nil
	}
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close(), copyOwner(to.Name(), info))
}

func copyFolder(root, shared, name string) error {
	info, err := os.Stat(filepath.Join(root, name))
	if err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(shared, name), 0o755); err != nil {
		return err
	}
	return copyOwner(filepath.Join(shared, name), info)
}

// Files is the coordinator's connection to ServeFiles. Close it as the coordinator ends.
type Files struct {
	net.Conn
	shared  string
	answers *json.Decoder
}

// DialFiles waits a while for ServeFiles.
func DialFiles(ctx context.Context) (*Files, error) { return dialFiles(ctx, filesDir) }

func dialFiles(ctx context.Context, shared string) (*Files, error) {
	const patience, period = time.Minute, 20 * time.Millisecond
	if _, err := os.Stat(shared); err != nil {
		return nil, errors.New("this compose file is of an earlier release, and shows the coordinator whole folders; write it again with `psimesh compose`")
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if conn, err := net.Dial("unix", filepath.Join(shared, socketName)); err == nil {
			return &Files{Conn: conn, shared: shared, answers: json.NewDecoder(conn)}, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(period):
		}
	}
	return nil, errors.New("the service `files` does not answer; start the coordinator with `docker compose up`")
}

// Scenario fetches the scenario of a path outside the containers, and returns its
// path here. With no such file it returns the bare name, which may be an example's.
func (f *Files) Scenario(outside string) (string, error) {
	outside = strings.ReplaceAll(outside, `\`, "/")
	var places []string
	if filepath.IsLocal(outside) {
		// From here it reaches files in the folders above its own too.
		places = append(places, path.Join(f.shared, projectDir, outside))
	}
	for _, place := range append(places, path.Join(f.shared, scenarioDir, path.Base(outside))) {
		if err := f.Fetch(place); err != nil {
			return "", err
		}
		if info, err := os.Stat(place); err == nil && !info.IsDir() {
			return place, nil
		}
	}
	return path.Base(outside), nil
}

// Fetch makes a file that the scenario names appear at that path, if the user has such a file.
func (f *Files) Fetch(file string) error {
	name, mounted := strings.CutPrefix(file, f.shared+"/")
	if !mounted {
		return nil
	}
	var failure string
	if err := json.NewEncoder(f).Encode("/" + name); err != nil {
		return err
	}
	if err := f.answers.Decode(&failure); err != nil {
		return err
	}
	if failure != "" {
		return fmt.Errorf("cannot hand the coordinator its file: %s", failure)
	}
	return nil
}

// Done ends the handing over, for good.
func (f *Files) Done() error { return json.NewEncoder(f).Encode("") }
