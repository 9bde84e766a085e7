package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
)

// The exit codes.
const (
	exitUnmet       = 1 // an expectation failed, or a replay differs
	exitBadInput    = 2
	exitFailed      = 3 // the run failed or diverged
	exitInterrupted = 130
)

// exitError gives an error its exit code. Any other error is bad input.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return e.err.Error() }
func (e *exitError) Unwrap() error { return e.err }

func exitOf(s *result.Summary) error {
	switch {
	case s.Status == result.Interrupted && s.Folder != "":
		return &exitError{exitInterrupted, fmt.Errorf("interrupted at round %d; `psimesh resume %s` finishes the run", s.Rounds, s.Folder)}
	case s.Status == result.Interrupted:
		return &exitError{exitInterrupted, errors.New("interrupted")}
	case s.Status != result.Completed && !divergedAsExpected(s):
		return &exitError{exitFailed, fmt.Errorf("the run %s: %s", s.Status, s.Error)}
	case !s.Met():
		return &exitError{exitUnmet, errors.New("an expectation failed")}
	}
	return nil
}

func divergedAsExpected(s *result.Summary) bool {
	return s.Status == result.Diverged && slices.ContainsFunc(s.Expect, func(v result.Verdict) bool { return v.Figure == "status" && v.Met })
}

// exitOfComparison gives the highest exit code that judge gives any run.
func exitOfComparison(c *compare.Comparison, judge func(*result.Summary) error) error {
	switch {
	case c.Status == result.Interrupted && c.Folder != "":
		return &exitError{exitInterrupted, fmt.Errorf("interrupted; `psimesh resume %s` finishes the comparison", c.Folder)}
	case c.Status == result.Interrupted:
		return &exitError{exitInterrupted, errors.New("interrupted")}
	}
	var worst *exitError
	for i, r := range c.Runs {
		exit := &exitError{exitBadInput, errors.New("no weights exist")}
		if r.Status != compare.Infeasible {
			exit, _ = errors.AsType[*exitError](judge(r.Summary))
		}
		if exit != nil && (worst == nil || exit.code > worst.code) {
			worst = &exitError{exit.code, fmt.Errorf("in %s: %w", format.Quote(c.RunLabel(i)), exit.err)}
		}
	}
	if worst == nil {
		return nil
	}
	return worst
}

// exitOfReplay judges the digest alone, since a run that diverged replays too.
func exitOfReplay(s *result.Summary) error {
	switch {
	case s.Replay == nil:
		return exitOf(s)
	case !s.Replay.Matches:
		return &exitError{exitUnmet, fmt.Errorf("the replay differs: its digest is %s, and the run's was %s", s.Digest, s.Replay.Digest)}
	}
	return nil
}
