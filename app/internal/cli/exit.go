package cli

import (
	"errors"
	"os"
	"syscall"

	"github.com/psimesh/psimesh/app/internal/experiment"
)

// The exit codes.
const (
	exitUnmet       = 1 // an expectation failed, or a replay differs
	exitBadInput    = 2
	exitFailed      = 3 // the run failed or diverged
	exitInterrupted = 130
	exitPipeClosed  = 141 // as a shell reports SIGPIPE
)

// exitError gives an error its exit code.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return e.err.Error() }
func (e *exitError) Unwrap() error { return e.err }

// exitCodeOf is 0 for an error that has no code of its own: bad input, or a command that was cut short.
func exitCodeOf(err error) int {
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code
	}
	switch {
	case errors.Is(err, experiment.ErrInterrupted):
		return exitInterrupted
	case errors.Is(err, experiment.ErrFailed), errors.Is(err, experiment.ErrDiverged):
		return exitFailed
	case errors.Is(err, experiment.ErrUnmet), errors.Is(err, experiment.ErrDiffers):
		return exitUnmet
	case stdoutClosed(err):
		return exitPipeClosed
	}
	return 0
}

func stdoutClosed(err error) bool {
	write, ok := errors.AsType[*os.PathError](err)
	return ok && write.Path == os.Stdout.Name() && errors.Is(write, syscall.EPIPE)
}
