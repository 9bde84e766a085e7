package launch

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator"
	"github.com/psimesh/psimesh/proto"
)

// statusFile is in a run folder only while the coordinator has no broker to answer through.
const statusFile = ".status"

// leaveStatusWhileCutOff keeps that file current, until stop is called.
func (l *Live) leaveStatusWhileCutOff() (stop func()) {
	remove := func() { _ = os.Remove(l.Folder.Path(statusFile)) } // mostly there is none
	remove()
	return InBackground(func(ctx context.Context) {
		defer remove()
		for written := false; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(proto.HeartbeatPeriod):
			}
			d := l.Snapshot().Diagnosis
			cutOff := d != nil && d.Cause == coordinator.BrokerAway
			if cutOff {
				_ = l.Folder.Write(statusFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(l.Status()) }) // the log says the same
			} else if written {
				remove()
			}
			written = cutOff
		}
	})
}

// ReadCutOffStatus returns the status of the run that is going on in dir, if its coordinator has no broker. Else it returns nil.
func ReadCutOffStatus(dir string) *report.Status {
	var status report.Status
	data, err := os.ReadFile(filepath.Join(dir, statusFile))
	if err != nil || json.Unmarshal(data, &status) != nil || status.Diagnosis == nil {
		return nil
	}
	return &status
}
