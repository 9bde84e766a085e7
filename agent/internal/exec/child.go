package exec

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"
)

const (
	// fullBatchBytes is the size at which a batch takes no more calls.
	fullBatchBytes = 4 << 20
	// An answer may have this much room for each number, and this much besides.
	numberBytes, spareBytes = 64, 1 << 20
)

// child gathers the calls of a host's agents into batches for one process.
// Once the process fails, every later call gets the same error.
type child struct {
	*process
	name    string
	timeout time.Duration
	reader  *bufio.Reader
	calls   chan *call // in the JSON encoding
	queue   *queue     // in the array encoding
	shared  sharedFile

	ctx    context.Context
	cancel context.CancelCauseFunc
	done   chan struct{}
	err    error // set before done is closed
}

// call is one agent's requests, one for each trial.
type call struct {
	requests []byte // JSON objects with commas between
	count    int
	numbers  int // how many the answers hold in all
	answers  chan []json.RawMessage
}

// start sends the setup request first, unless that is nil.
func start(command []string, cargo []byte, timeout time.Duration, setup any, log *zap.Logger) (*child, error) {
	name := strings.Join(command, " ")
	p, err := launch(command, cargo, log)
	if err != nil {
		return nil, fmt.Errorf("the program %q did not start: %w; `command` lists an installed program and its arguments, "+
			"such as [python3, -B], and a script run by itself needs a #! line", name, err)
	}
	c := &child{
		process: p, name: name, timeout: timeout, reader: bufio.NewReader(p.stdout),
		calls: make(chan *call), queue: newQueue(), done: make(chan struct{}),
	}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	context.AfterFunc(c.ctx, p.hangUp)
	go c.serve(setup)
	return c, nil
}

func (c *child) do(call *call) ([]json.RawMessage, error) {
	call.answers = make(chan []json.RawMessage, 1)
	select {
	case c.calls <- call:
	case <-c.done:
	}
	select {
	case answers := <-call.answers:
		return answers, nil
	case <-c.done:
		return nil, c.err
	}
}

// stop ends the program, and returns the first cause with the program's stderr.
func (c *child) stop(cause error) error {
	c.cancel(cause)
	<-c.done
	return c.err
}

var errGone = errors.New("stopped answering")

func (c *child) serve(setup any) {
	defer close(c.done)
	if setup != nil {
		if err := c.converse(setup); err != nil {
			c.cancel(err)
		}
	}
	for c.ctx.Err() == nil {
		select {
		case first := <-c.calls:
			if err := c.exchange(c.gather(first)); err != nil {
				c.cancel(err)
			}
		case first := <-c.queue.arrivals:
			if err := c.serveJobs(first); err != nil {
				c.cancel(err)
			}
		case <-c.ctx.Done():
		}
	}
	c.shared.release()
	c.end()
	cause := context.Cause(c.ctx)
	if errors.Is(cause, errGone) {
		cause = fmt.Errorf("%w (%v)", cause, c.cmd.ProcessState)
	}
	c.err = fmt.Errorf("the program %q %w", c.name, cause)
	if stderr := c.stderr.String(); stderr != "" {
		c.err = fmt.Errorf("%w\nits stderr:\n%s", c.err, stderr)
	}
}

// gather takes the calls that are waiting now, and waits for no more.
func (c *child) gather(first *call) []*call {
	batch := []*call{first}
	for size := len(first.requests); size < fullBatchBytes; {
		select {
		case next := <-c.calls:
			batch = append(batch, next)
			size += len(next.requests)
		default:
			return batch
		}
	}
	return batch
}

// watch ends the program unless the timer is stopped in time.
func (c *child) watch() *time.Timer {
	return time.AfterFunc(c.timeout, func() {
		c.cancel(fmt.Errorf("gave no answer in %v; it must end each answer with a newline and flush stdout, "+
			"and if it is only slow, raise `timeout`", c.timeout))
	})
}

func (c *child) expectSilence() error {
	if extra, _ := c.reader.Peek(c.reader.Buffered()); len(bytes.TrimSpace(extra)) > 0 {
		return fmt.Errorf("printed %s after its answer; %s", excerpt(extra), useStderr)
	}
	return nil
}

func (c *child) exchange(batch []*call) error {
	defer c.watch().Stop()
	line, count, limit := []byte{'['}, 0, spareBytes
	for _, call := range batch {
		line = append(append(line, call.requests...), ',')
		count += call.count
		limit += len(call.requests) + numberBytes*call.numbers
	}
	if _, err := c.stdin.Write(append(line[:len(line)-1], "]\n"...)); err != nil {
		return errGone
	}
	line, err := c.readLine(limit)
	if err != nil {
		return err
	}
	answers, err := splitAnswers(line, count)
	if err != nil {
		return err
	}
	if err := c.expectSilence(); err != nil {
		return err
	}
	for _, call := range batch {
		call.answers <- answers[:call.count]
		answers = answers[call.count:]
	}
	return nil
}

func (c *child) readLine(limit int) ([]byte, error) {
	var line []byte
	for len(line) <= limit {
		part, err := c.reader.ReadSlice('\n')
		line = append(line, part...)
		switch {
		case err == nil:
			return line, nil
		case errors.Is(err, bufio.ErrBufferFull):
		case len(line) > 0:
			return nil, fmt.Errorf("printed %s with no newline and %w", excerpt(line), errGone)
		default:
			return nil, errGone
		}
	}
	return nil, fmt.Errorf("printed more than %d bytes with no newline, starting %s", limit, excerpt(line))
}
