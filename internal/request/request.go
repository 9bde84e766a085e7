// Package request carries users' requests to a running job: a name and JSON in,
// JSON out. Requests are repeated until answered, and carried out once.
package request

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

const (
	repeatPeriod = 250 * time.Millisecond
	// rememberedReplies is how many answers are kept for requests that are repeated.
	rememberedReplies = 256
	// maxRunning is how many requests are carried out at once. Callers of any more ask again.
	maxRunning = 32
)

type envelope struct {
	ID   uint64          `json:"id"`
	Name string          `json:"name"`
	Body json.RawMessage `json:"body"`
}

type reply struct {
	Body  json.RawMessage `json:"body,omitempty"`
	Error string          `json:"error,omitempty"`
}

// Refusal is an error that the running job answered with.
type Refusal string

func (r Refusal) Error() string { return string(r) }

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

// Call sends a request until it is answered, or ctx ends.
func Call[Out any](ctx context.Context, bus transport.Bus, subjects proto.Subjects, name string, in any) (out Out, err error) {
	r := envelope{ID: rand.Uint64(), Name: name}
	if r.Body, err = json.Marshal(in); err != nil {
		return out, err
	}
	data, _ := json.Marshal(r) // valid JSON, a number and a string
	replies := make(chan *transport.Message, maxParts)
	unsubscribe, err := bus.Subscribe(replies, subjects.Reply(r.ID))
	if err != nil {
		return out, err
	}
	defer unsubscribe()
	var parts gathered
	for err = bus.Publish(subjects.Command(), data); err == nil; {
		select {
		case message := <-replies:
			if whole := parts.add(message.Data); whole != nil {
				err = readReply(whole, &out)
				return out, err
			}
		case <-time.After(repeatPeriod):
			if refusal := bus.Link().Refusal; refusal != "" {
				return out, errors.New(refusal)
			}
			err = bus.Publish(subjects.Command(), data)
		case <-ctx.Done():
			err = fmt.Errorf("the run does not answer; it may have ended: %w", ctx.Err())
		}
	}
	return out, err
}

func readReply(data []byte, out any) error {
	var answer reply
	if err := json.Unmarshal(data, &answer); err != nil {
		return err
	}
	if answer.Error != "" {
		return Refusal(answer.Error)
	}
	return json.Unmarshal(answer.Body, out)
}
