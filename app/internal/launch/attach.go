package launch

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

// accessFile is in a run folder only while the run goes on, and only its owner can read it.
const accessFile = ".access"

// Access is how a person's commands reach a running job.
type Access struct {
	Name      string          `json:"name"`
	Broker    deploy.Endpoint `json:"broker"`
	InCompose bool            `json:"in_compose,omitempty"`

	folder string // that it was read from, if any
}

// advertise leaves the mesh's Access in a folder until withdraw is called.
func (m *Mesh) advertise(folder *result.Folder) (withdraw func(), err error) {
	if m.access == nil {
		return func() {}, nil
	}
	data, err := json.Marshal(m.access)
	if err != nil {
		return nil, err
	}
	// One that was left behind may have been copied with wider rights, so it is not reused.
	withdraw = func() { _ = os.Remove(folder.Path(accessFile)) }
	withdraw()
	return withdraw, os.WriteFile(folder.Path(accessFile), data, 0o600)
}

// Remote is a connection to a running job.
type Remote struct {
	Bus      transport.Bus
	Subjects proto.Subjects
	Folder   string // the run's, if that is how it was found
	access   Access
}

func (r *Remote) dial() (*deploy.NATSBus, error) { return r.access.Broker.Dial(zap.NewNop()) }

// ReadAccess finds the job that is writing to the run folder dir.
func ReadAccess(dir string) (access Access, err error) {
	switch running := result.Running(dir); {
	case !running && dir == result.Latest:
		return access, fmt.Errorf("no run is going on in %s; for one that was started with --out, name its folder", dir)
	case !running:
		return access, fmt.Errorf("no run is going on in %s", dir)
	}
	data, err := os.ReadFile(filepath.Join(dir, accessFile))
	if err == nil {
		err = json.Unmarshal(data, &access)
	}
	if err != nil {
		return access, fmt.Errorf("the run in %s cannot be reached; none can on the memory transport: %w", dir, err)
	}
	access.folder = dir
	return access, nil
}

// Attach connects to a running job.
func (a Access) Attach() (*Remote, error) {
	subjects, err := proto.NewSubjects(a.Name)
	if err != nil {
		return nil, err
	}
	r := &Remote{Subjects: subjects, Folder: a.folder, access: a}
	if r.Bus, err = r.dial(); err != nil {
		return nil, err
	}
	return r, nil
}
