package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/coordinator"
	"github.com/psimesh/psimesh/coordinator/journal"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/confine"
	"github.com/psimesh/psimesh/observer"
	"github.com/psimesh/psimesh/proto"
	"github.com/psimesh/psimesh/proto/section"
)

// journalled is a run on the wall clock, as far as its journal goes. A new run,
// a resumed one and a replay all begin by computing that.
type journalled struct {
	*journal.Past
	file          *os.File
	observerState []byte
	finding       []byte
	took          time.Duration
}

func (m *Mesh) openJournal(ctx context.Context, x Experiment) (_ *journalled, err error) {
	if x.Replays != "" {
		if err := x.Folder.Copy(result.JournalFile, filepath.Join(x.Replays, result.JournalFile)); err != nil {
			return nil, err
		}
	}
	j := &journalled{}
	if j.file, err = confine.OpenFile(x.Folder.Path(result.JournalFile), os.O_RDWR); err != nil {
		return nil, err
	}
	if err = j.replay(ctx, m, x); err == nil && j.Torn && x.Replays != "" {
		err = fmt.Errorf("the journal in %s is damaged after round %d", x.Replays, j.Round)
	}
	if err == nil {
		_, err = j.file.Seek(j.Bytes, io.SeekStart)
		err = errors.Join(err, j.file.Truncate(j.Bytes)) // a kill may have torn the last segment
	}
	if err != nil {
		return nil, errors.Join(err, j.file.Close())
	}
	return j, nil
}

func (j *journalled) replay(ctx context.Context, m *Mesh, x Experiment) (err error) {
	var offline *observer.Offline
	var tapper journal.Tapper
	if x.Plan.Observer != nil {
		if offline, err = observer.NewOffline(*x.Plan.Observer); err != nil {
			return err
		}
		tapper = offline
	}
	began := time.Now()
	j.Past, err = journal.Replay(ctx, j.file, &x.Plan.Run, x.Plan.Clock(), m.Kinds, tapper)
	if j.took = time.Since(began); err == nil && offline != nil {
		j.finding = proto.Encode(offline.Tomograph.Result())
		j.observerState, err = offline.Tomograph.MarshalBinary()
	}
	return err
}

// close fails the run if its journal may not have reached the disk.
func (j *journalled) close(o *result.Outcome) {
	if err := errors.Join(j.file.Sync(), j.file.Close()); err != nil && o.Status != result.Failed {
		o.Status, o.Cause = result.Failed, fmt.Errorf("cannot write the journal: %w", err)
	}
}

// outcome is the result of a replay, which needs no hosts.
func (j *journalled) outcome(ctx context.Context, x Experiment) result.Outcome {
	j.Ledger.Finish(j.Round)
	_, events, err := x.Plan.Schedule.Through(ctx, j.Round)
	for _, event := range events {
		_, failure := x.Folder.AddEvent(event)
		err = cmp.Or(err, failure)
	}
	if err != nil {
		return stoppedBy(err)
	}
	o := result.Outcome{
		Status: result.Completed, Curve: j.Ledger.Curve.Curve(), AgentErrors: j.Ledger.Curve.AgentErrors(), Finals: j.Finals,
		Finding: j.finding, Timing: new(j.Ledger.Timing()), RoundsTimed: j.Round, Elapsed: j.took,
	}
	if o.Curve.BlownUp(0, x.Plan.Scale) > 0 {
		o.Status = result.Diverged
	}
	return o
}

func (j *journalled) realtime(live *Live) *coordinator.Realtime {
	return &coordinator.Realtime{Clock: live.Plan.Clock(), Journal: j.file, Outages: outages{live}, Past: j.Past, ObserverState: j.observerState}
}

// outages implements coordinator.Outages. They are saved in the scenario, as live faults are.
type outages struct{ *Live }

func (o outages) Begin(prefix string, agents []string) error {
	choice, err := fault.Kinds.Choose("crash")
	if err != nil {
		return err
	}
	crash, number := choice.Value.(*fault.Crash), 1
	for _, w := range o.Plan.Schedule.List() {
		if strings.HasPrefix(w.Name, prefix) {
			number++
		}
	}
	crash.Name = prefix + strconv.Itoa(number)
	for _, agent := range agents {
		crash.Agents = append(crash.Agents, section.Name(agent))
	}
	_, err = o.Plan.Schedule.Add(choice, 0, o.saveFaults)
	return err
}

func (o outages) End(prefix string) error {
	var names []string
	for _, w := range o.Plan.Schedule.List() {
		if strings.HasPrefix(w.Name, prefix) && w.To == 0 && !w.Disabled {
			names = append(names, w.Name)
		}
	}
	if names == nil {
		return nil
	}
	_, err := o.Plan.Schedule.Remove(names, o.saveFaults)
	return err
}
