package compose

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// ServeFiles is the container that holds the user's folders.
func ServeFiles(ctx context.Context) error { return serveFiles(ctx, "/", filesDir) }

// serveFiles copies from the mounts under root to the same places under shared.
func serveFiles(ctx context.Context, root, shared string) error {
	if err := clearShared(shared); err != nil {
		return err
	}
	ended, err := serveCoordinators(ctx, root, shared)
	err = errors.Join(err, clearShared(shared))
	if ended == nil || err != nil {
		return err
	}
	note, _ := json.Marshal(ended) // a number and a string
	return os.WriteFile(filepath.Join(shared, endedName), note, 0o600)
}

// serveCoordinators serves one after another, until one says that all is over.
func serveCoordinators(ctx context.Context, root, shared string) (*Ended, error) {
	// BecomeOwner goes by this folder's owner.
	if err := copyFolder(root, shared, scenarioDir); err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", filepath.Join(shared, socketName))
	if err != nil {
		return nil, err
	}
	defer listener.Close() //nolint:errcheck // nothing is left to accept
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	server := filesServer{root: root, shared: shared}
	for server.ended == nil {
		conn, err := listener.Accept()
		if err != nil {
			return nil, unlessStopped(ctx, err)
		}
		server.serve(ctx, conn)
	}
	return server.ended, nil
}

type filesServer struct {
	root, shared string
	done         bool // a later coordinator finds the copies that the first asked for, and gets no others
	ended        *Ended
}

// serve returns once the coordinator has gone.
func (s *filesServer) serve(ctx context.Context, conn net.Conn) {
	defer conn.Close() //nolint:errcheck // nothing is left to send
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	for requests, answers := json.NewDecoder(conn), json.NewEncoder(conn); ; {
		var request filesRequest
		if requests.Decode(&request) != nil {
			return
		}
		s.done = s.done || request.Done
		s.ended = cmp.Or(request.Ended, s.ended)
		var failure string
		if !s.done {
			if err := copyFile(s.root, s.shared, request.Fetch); err != nil && !errors.Is(err, fs.ErrNotExist) {
				failure = err.Error()
			}
		}
		if answers.Encode(failure) != nil {
			return
		}
	}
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
	if err := errors.Join(err, to.Close(), copyOwner(to.Name(), info)); err != nil {
		// A later request would take a part of the file for all of it.
		return errors.Join(err, os.Remove(to.Name()))
	}
	return nil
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
