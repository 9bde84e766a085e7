package experiment

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
)

// Replay computes the run in dir again, and sets the two digests side by side in
// the summary, for [JudgeReplay]. Its results are thrown away unless out is given.
func (r *Runner) Replay(ctx context.Context, dir, out string) (*result.Summary, error) {
	dir, err := result.Resolve(dir)
	if err != nil {
		return nil, err
	}
	original, err := result.ReadSummary(dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && (original.Digest == "" || original.Rounds == 0) {
		return nil, fmt.Errorf("the run in %s has no digest to compare with; finish it with `psimesh resume`", dir)
	}
	if err != nil {
		return nil, err
	}
	p, err := r.planner().planStored(ctx, dir, original.Rounds)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	p.Scenario.Rounds = scenario.Rounds(original.Rounds)

	kept := out
	if kept == "" {
		if out, err = os.MkdirTemp("", "psimesh-replay-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(out) //nolint:errcheck // scratch
	}
	x := launch.Experiment{Plan: p, SkipFigures: kept == "", Replays: dir}
	summary, err := r.runInNewFolder(ctx, x, filepath.Join(dir, result.ScenarioFile), out)
	if err != nil {
		return nil, err
	}
	summary.Folder = kept
	if !summary.Final() {
		return summary, nil
	}
	summary.Replay = &result.Replay{Digest: original.Digest, Matches: original.Digest == summary.Digest}
	if !summary.Replay.Matches {
		summary.Replay.Cause = causeOfDifference(p, original, summary)
	}
	return summary, nil
}

// causeOfDifference is empty where none is known.
func causeOfDifference(p *planner.Plan, original, replayed *result.Summary) string {
	if original.Format == 1 {
		if names := fixesThatTouch(p); names != nil {
			return "the first release computed this run, before these fixes that bear on it: " + strings.Join(names, "; ")
		}
		return ""
	}
	if original.Origin != replayed.Origin {
		return fmt.Sprintf("psimesh %s computed the run on %s, and this is %s on %s",
			original.Release, original.Architecture, replayed.Release, replayed.Architecture)
	}
	return ""
}
