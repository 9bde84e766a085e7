package compose

import (
	"cmp"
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
// After that it hands nothing over, but it stays until the run has ended,
// for a coordinator that is restarted, and since `up --exit-code-from` stops the
// stack when any container exits. It then leaves a note of how the run ended.

const (
	filesDir   = "/files"
	socketName = "socket"
	endedName  = "ended"
)

// filesRequest is one message of the coordinator. One field is set.
type filesRequest struct {
	Fetch string
	Done  bool
	Ended *Ended
}

// Ended is how the stack's coordinator ended. Docker restarts one that exits with
// any code but 0, and that one finds this in place of the other containers.
type Ended struct {
	Code    int
	Message string
}

func (e *Ended) Error() string {
	cause, _, _ := strings.Cut(e.Message, "\n")
	return strings.TrimSuffix("this stack has ended, so there is nothing to restart: "+cause, ": ")
}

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

// Files is the coordinator's connection to ServeFiles. It stays open until the process exits.
type Files struct {
	net.Conn
	shared  string
	answers *json.Decoder
}

// DialFiles waits a while for ServeFiles. If that has ended with an earlier coordinator, the error is an *Ended.
func DialFiles(ctx context.Context) (*Files, error) { return dialFiles(ctx, filesDir) }

func dialFiles(ctx context.Context, shared string) (*Files, error) {
	const patience, period = time.Minute, 20 * time.Millisecond
	if _, err := os.Stat(shared); err != nil {
		return nil, errors.New("this compose file is of an earlier release, and shows the coordinator whole folders; write it again with `psimesh compose`")
	}
	for began := time.Now(); time.Since(began) < patience; {
		if conn, err := net.Dial("unix", filepath.Join(shared, socketName)); err == nil {
			return &Files{Conn: conn, shared: shared, answers: json.NewDecoder(conn)}, nil
		}
		if ended := readEnded(shared); ended != nil && time.Since(began) > ended.doubt() {
			return nil, ended
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(period):
		}
	}
	return nil, errors.New("the service `files` does not answer; start the coordinator with `docker compose up`")
}

func readEnded(shared string) *Ended {
	var ended Ended
	note, err := os.ReadFile(filepath.Join(shared, endedName))
	if err != nil || json.Unmarshal(note, &ended) != nil {
		return nil
	}
	return &ended
}

// doubt is the time that a new `up` gets to clear the note away. After a code
// other than 0, Docker gives the coordinator more tries.
func (e *Ended) doubt() time.Duration {
	if e.Code == 0 {
		return 5 * time.Second
	}
	return time.Second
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
	return f.ask(filesRequest{Fetch: "/" + name})
}

func (f *Files) ask(request filesRequest) error {
	var failure string
	if err := json.NewEncoder(f).Encode(request); err != nil {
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
func (f *Files) Done() error { return f.ask(filesRequest{Done: true}) }

// End lets ServeFiles end as this process does.
func (f *Files) End(ended Ended) error { return f.ask(filesRequest{Done: true, Ended: &ended}) }
