package launch

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/deploy/broker"
	"github.com/psimesh/psimesh/deploy/natsbus"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/control"
)

// accessFile is in a run folder only while the run goes on, and only its owner can read it.
const accessFile = ".access"

// Access is how a person's commands reach a running job.
type Access struct {
	Name     string `json:"name"`
	URL      string `json:"url"`
	Password string `json:"password,omitempty"` // the operator's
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
	return func() { _ = os.Remove(folder.Path(accessFile)) }, os.WriteFile(folder.Path(accessFile), data, 0o600)
}

// Remote is a connection to a running job.
type Remote struct {
	Bus      proto.Bus
	Subjects proto.Subjects
}

// Attach connects to the job that is writing to the run folder dir.
func Attach(dir string) (*Remote, error) {
	if !result.Running(dir) {
		return nil, fmt.Errorf("no run is going on in %s", dir)
	}
	var access Access
	data, err := os.ReadFile(filepath.Join(dir, accessFile))
	if err == nil {
		err = json.Unmarshal(data, &access)
	}
	if err != nil {
		return nil, fmt.Errorf("the run in %s cannot be reached; none can on the memory transport: %w", dir, err)
	}
	r := &Remote{}
	if r.Subjects, err = proto.NewSubjects(access.Name); err != nil {
		return nil, err
	}
	r.Bus, err = natsbus.Connect(access.URL, zap.NewNop(), nats.UserInfo(broker.Operator, access.Password))
	return r, err
}

// Call makes one request of a running job.
func Call[Out any](ctx context.Context, r *Remote, name string, in any) (Out, error) {
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return control.Call[Out](ctx, r.Bus, r.Subjects, name, in)
}
