// Package request carries users' requests to a running job: a name and JSON in,
// JSON out. Requests are repeated until answered, and carried out once.
package request

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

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
