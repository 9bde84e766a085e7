package experiment

import (
	"errors"
	"fmt"
	"slices"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
)

// The ways to end badly, for errors.Is. Any other error is bad input.
var (
	ErrUnmet       = errors.New("an expectation failed")
	ErrDiffers     = errors.New("the replay differs")
	ErrDiverged    = errors.New("the run diverged")
	ErrFailed      = errors.New("the run failed")
	ErrInterrupted = errors.New("interrupted")
)

// marked is an error that matches one of those above, and keeps its own words.
type marked struct {
	error
	kind error
}

func mark(kind, err error) error { return marked{err, kind} }

func (m marked) Unwrap() []error { return []error{m.error, m.kind} }

// Judge returns nil for a run that went as its scenario expects.
func Judge(s *result.Summary) error {
	switch {
	case s.Status == result.Interrupted && s.Folder != "":
		return fmt.Errorf("%w at round %d; `psimesh resume %s` finishes the run", ErrInterrupted, s.Rounds, s.Folder)
	case s.Status == result.Interrupted:
		return ErrInterrupted
	case s.Status == result.Failed:
		return fmt.Errorf("%w: %s", ErrFailed, s.Error)
	case s.Status == result.Diverged && !slices.ContainsFunc(s.Expect, func(v result.Verdict) bool { return v.Figure == "status" && v.Met }):
		return fmt.Errorf("%w: %s", ErrDiverged, s.Error)
	case !s.Met():
		return ErrUnmet
	}
	return nil
}

// JudgeReplay judges the digest alone, since a run that diverged replays too.
func JudgeReplay(s *result.Summary) error {
	switch {
	case s.Replay == nil:
		return Judge(s)
	case s.Replay.Matches:
		return nil
	case s.Replay.Cause != "":
		return fmt.Errorf("%w, because %s", ErrDiffers, s.Replay.Cause)
	}
	return fmt.Errorf("%w: its digest is %s, and the run's was %s", ErrDiffers, s.Digest, s.Replay.Digest)
}

// JudgeComparison returns the most severe error that Judge finds in any run, or that
// some run has no weights.
func JudgeComparison(c *compare.Comparison) error {
	return mostSevere(c, func(r compare.Run) error {
		if r.Discarded() {
			return nil
		}
		switch r.Status {
		case compare.Infeasible:
			return errors.New("no weights exist")
		case "": // a draft's
			return nil
		}
		return Judge(r.Summary)
	})
}

// JudgeReplayedComparison is JudgeReplay for each run that had weights.
func JudgeReplayedComparison(c *compare.Comparison) error {
	return mostSevere(c, func(r compare.Run) error {
		if r.Status == compare.Infeasible {
			return nil
		}
		return JudgeReplay(r.Summary)
	})
}

func mostSevere(c *compare.Comparison, judge func(compare.Run) error) (worst error) {
	switch {
	case c.Status == result.Interrupted && c.Folder != "":
		return fmt.Errorf("%w; `psimesh resume %s` finishes the comparison", ErrInterrupted, c.Folder)
	case c.Status == result.Interrupted:
		return ErrInterrupted
	}
	for i, r := range c.Runs {
		if err := judge(r); severity(err) > severity(worst) {
			worst = fmt.Errorf("in %s: %w", format.Quote(c.RunLabel(i)), err)
		}
	}
	return worst
}

func severity(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrUnmet), errors.Is(err, ErrDiffers):
		return 1
	case errors.Is(err, ErrFailed), errors.Is(err, ErrDiverged):
		return 3
	}
	return 2
}
