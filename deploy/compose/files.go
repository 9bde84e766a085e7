package compose

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
		if ended := readEnded(shared); ended != nil && time.Since(began) > ended.clearTime() {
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

// clearTime is the time that a new `up` gets to clear the note away. After a code
// other than 0, Docker gives the coordinator more tries.
func (e *Ended) clearTime() time.Duration {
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
