package deploy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

const (
	// grace is how long a child may take to tidy up.
	grace        = 2 * time.Second
	restartPause = 100 * time.Millisecond
)

// Child is another process of this very binary, which never outlives its parent.
// Its standard input is a pipe that the parent holds open. That carries one line of
// JSON, for what must not show in arguments, and ends when the parent does, however that happens.
type Child struct {
	Args   []string
	Config any // for Adopt
	Output io.Writer

	Started func(pid int)
	Died    func(cause error) (again bool)
}

// Keep runs the child, again for as long as Died says so, until ctx ends.
func (c Child) Keep(ctx context.Context) {
	for {
		cause := cmp.Or(c.run(ctx), errors.New("exit status 0"))
		if ctx.Err() != nil || !c.Died(cause) {
			return
		}
		select {
		case <-time.After(restartPause):
		case <-ctx.Done():
		}
	}
}

func (c Child) run(ctx context.Context) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, binary, c.Args...)
	output := &lastError{next: c.Output}
	cmd.Stdout = output
	cmd.Stderr = output
	cmd.SysProcAttr = ownGroup()
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	cmd.Cancel, cmd.WaitDelay = stdin.Close, grace
	if err := cmd.Start(); err != nil {
		return err
	}
	c.Started(cmd.Process.Pid)
	_ = json.NewEncoder(stdin).Encode(c.Config) // it fails only if the child is dead, which Wait reports
	if err = cmd.Wait(); err != nil && output.message != "" {
		return fmt.Errorf("%w: %s", err, output.message)
	}
	return err
}

// lastError passes a child's output on, and keeps the error that it printed last.
// A child that cannot reach the broker has no other way to tell why.
type lastError struct {
	next    io.Writer // may be nil
	message string
}

func (l *lastError) Write(p []byte) (int, error) {
	for line := range strings.Lines(string(p)) {
		if message, ok := strings.CutPrefix(line, "psimesh: "); ok {
			l.message = strings.TrimSpace(message)
		}
	}
	if l.next != nil {
		_, _ = l.next.Write(p) // a closed terminal is no reason for the child to die
	}
	return len(p), nil
}

// Adopt is the child's side. It reads the config, and returns a context that ends
// with the parent. Soon after that the process exits, whatever it is doing.
func Adopt(ctx context.Context, config any) (context.Context, error) {
	if err := json.NewDecoder(os.Stdin).Decode(config); err != nil {
		return nil, fmt.Errorf("reading the launcher's configuration: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // any end means the same
		cancel()
		time.Sleep(grace)
		os.Exit(1)
	}()
	return ctx, nil
}
