package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// notifySignals returns a context that ends at Ctrl-C, SIGTERM or a hangup.
func notifySignals() (ctx context.Context, stop func()) {
	// With SIGPIPE caught, a write to a closed stderr fails, and the run goes on.
	// To ignore it would pass that on to the programs of exec tasks.
	pipes := make(chan os.Signal, 1)
	signal.Notify(pipes, syscall.SIGPIPE)

	// A closing terminal may hang up more than once, and nohup asks not to be told.
	ctx = context.Background()
	stopHangups := func() {}
	if !signal.Ignored(syscall.SIGHUP) {
		ctx, stopHangups = signal.NotifyContext(ctx, syscall.SIGHUP)
	}

	// A second Ctrl-C ends the process at once, but not the echo that timeout(1) sends to its group.
	ctx, stopInterrupts := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { time.AfterFunc(200*time.Millisecond, stopInterrupts) })
	return ctx, func() {
		stopInterrupts()
		stopHangups()
	}
}
