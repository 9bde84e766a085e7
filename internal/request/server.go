package request

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

// Handler carries out one kind of request. Several may run at once.
type Handler func(ctx context.Context, body json.RawMessage) (any, error)

// Handle makes a Handler of a function with types of its own.
func Handle[In, Out any](f func(context.Context, In) (Out, error)) Handler {
	return func(ctx context.Context, body json.RawMessage) (any, error) {
		var in In
		if err := json.Unmarshal(body, &in); err != nil {
			return nil, fmt.Errorf("reading the request: %w", err)
		}
		return f(ctx, in)
	}
}

// Handlers holds a Handler for each name.
type Handlers map[string]Handler

// Serve answers requests until stop is called.
func Serve(bus transport.Bus, subjects proto.Subjects, handlers Handlers) (stop func(), err error) {
	requests := make(chan *transport.Message, 64)
	unsubscribe, err := bus.Subscribe(requests, subjects.Command())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &server{bus: bus, subjects: subjects, handlers: handlers}
	s.running.SetLimit(maxRunning + 1)
	s.running.Go(func() error {
		for {
			select {
			case message := <-requests:
				s.serve(ctx, message.Data)
			case <-ctx.Done():
				return nil
			}
		}
	})
	return func() {
		cancel()
		_ = s.running.Wait() // none fails
		unsubscribe()
	}, nil
}

type server struct {
	bus      transport.Bus
	subjects proto.Subjects
	handlers Handlers
	running  errgroup.Group
	known    []*answer // the latest requests
}

type answer struct {
	id   uint64
	data atomic.Pointer[[]byte] // nil until it is carried out
}

func (s *server) serve(ctx context.Context, message []byte) {
	var r envelope
	if json.Unmarshal(message, &r) != nil {
		return
	}
	if i := slices.IndexFunc(s.known, func(a *answer) bool { return a.id == r.ID }); i >= 0 {
		s.publish(s.known[i])
		return
	}
	a := &answer{id: r.ID}
	started := s.running.TryGo(func() error {
		a.data.Store(new(s.answer(ctx, r)))
		s.publish(a)
		return nil
	})
	if started {
		s.known = append(s.known[max(len(s.known)-rememberedReplies, 0):], a)
	}
}

func (s *server) publish(a *answer) {
	data := a.data.Load()
	if data == nil {
		return
	}
	for _, part := range split(*data, s.bus.MaxPayload()) {
		_ = s.bus.Publish(s.subjects.Reply(a.id), part) // the caller asks again, or times out
	}
}

func (s *server) answer(ctx context.Context, r envelope) []byte {
	var out reply
	err := fmt.Errorf("this run knows no request %q", r.Name)
	if handler, ok := s.handlers[r.Name]; ok {
		var body any
		if body, err = handler(ctx, r.Body); err == nil {
			out.Body, err = json.Marshal(body)
		}
	}
	if err == nil && len(out.Body) > min(maxAnswerBytes, maxParts*s.bus.MaxPayload()/2) {
		err = errors.New("the answer is too large to send")
	}
	if err != nil {
		out = reply{Error: err.Error()}
	}
	data, _ := json.Marshal(out) // valid JSON and a string
	return data
}
