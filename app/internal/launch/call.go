package launch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/psimesh/psimesh/internal/request"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

const (
	// A request may take long, such as for a repair, as long as its coordinator's heartbeats go on.
	callTimeout = 30 * time.Second
	// Most requests are answered before it is worth looking for those.
	livenessCheckAfter = 500 * time.Millisecond
	maxSilence         = 1750 * time.Millisecond
	// A coordinator that holds its folder is there, if perhaps on a busy machine.
	maxSilenceWithFolder = 10 * time.Second
)

// Call makes one request of a running job.
func Call[Out any](ctx context.Context, r *Remote, name string, in any) (Out, error) {
	ctx, stop := context.WithTimeout(ctx, callTimeout)
	defer stop()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	check := time.AfterFunc(livenessCheckAfter, func() { giveUp(r.awaitSilence(ctx)) })
	defer check.Stop()
	out, err := request.Call[Out](ctx, r.Bus, r.Subjects, name, in)
	if silence, ok := errors.AsType[*silenceError](context.Cause(ctx)); ok && errors.Is(err, context.Canceled) {
		return out, silence
	}
	return out, err
}

// silenceError says why a job does not answer.
type silenceError struct{ error }

// awaitSilence returns once the job's coordinator has sent no heartbeat for a while, or ctx ends.
func (r *Remote) awaitSilence(ctx context.Context) error {
	listener := r.Bus
	subjects := []string{r.Subjects.Alive()}
	limit := maxSilenceWithFolder
	if r.Folder == "" {
		subjects = append(subjects, proto.EveryAlive)
		limit = maxSilence
		// An outside broker may refuse the wildcard, which must not spoil the request's own connection.
		own, err := r.dial()
		if err != nil {
			return &silenceError{err}
		}
		defer own.Close()
		listener = own
	}
	heartbeats := make(chan *transport.Message, 256)
	unsubscribe, err := listener.Subscribe(heartbeats, subjects...)
	if err != nil {
		return &silenceError{err}
	}
	defer unsubscribe()
	others := map[string]bool{}
	for silence := time.NewTimer(limit); ; {
		select {
		case <-ctx.Done():
			return nil
		case heartbeat := <-heartbeats:
			if heartbeat.Subject == r.Subjects.Alive() {
				silence.Reset(limit)
			} else {
				others[strings.Split(heartbeat.Subject, ".")[1]] = true
			}
		case <-silence.C:
			return &silenceError{r.explainSilence(listener.Link(), slices.Sorted(maps.Keys(others)))}
		}
	}
}

func (r *Remote) explainSilence(link transport.Link, others []string) error {
	const namesShown = 20
	switch absent := fmt.Sprintf("no run named %q answers at %s", r.access.Name, r.access.Broker.URLs); {
	case link.Down != "":
		return errors.New(link.Down)
	case r.Folder != "":
		return fmt.Errorf("the coordinator of %s does not answer; it is paused, or has ended", r.Folder)
	case link.Refusal != "":
		return fmt.Errorf("%s, and this user may not list the others", absent)
	case len(others) == 0:
		return fmt.Errorf("%s, and no other does; its coordinator has ended, is paused, or has yet to start", absent)
	default:
		return fmt.Errorf("%s; these do: %s", absent, strings.Join(others[:min(len(others), namesShown)], ", "))
	}
}
