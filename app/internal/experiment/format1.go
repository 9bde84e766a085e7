package experiment

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// checkAgainstPlan finds edits to a folder of format 1, which kept no record of
// its files: p, which was made from them, must agree with the stored plan.
func checkAgainstPlan(ctx context.Context, dir string, p *planner.Plan, stored *plan.Run) error {
	if change := cmp.Or(programChange(p.Program, stored.Program), observerChange(p.Observer, stored.Observer)); change != "" {
		return &result.Edit{File: filepath.Join(dir, result.ScenarioFile), Change: change}
	}
	for _, carried := range [][2]section.Packed{{stored.Program.Task, p.Program.Task}, {stored.Program.Strategy, p.Program.Strategy}} {
		if name := changedFile(carried[0].Cargo, carried[1].Cargo); name != "" {
			return &result.Edit{File: filepath.Join(dir, "inputs", name), Change: "its contents differ"}
		}
	}
	// blame names the section's files, or the scenario if it has none.
	blame := func(section any, what string, k int) error {
		change := fmt.Sprintf("the %s of agent %s are not those of the stored plan", what, format.Quote(p.Names[k]))
		if files := filesOf(section, dir); files != nil {
			return fmt.Errorf("%w\n%s", &result.Edit{File: strings.Join(files, " or "), Change: change}, readingFix)
		}
		return &result.Edit{File: filepath.Join(dir, result.ScenarioFile), Change: change}
	}
	s := p.Scenario
	readsData := filesOf(s.Task.Value, dir) != nil
	for k, agent := range stored.Agents {
		if !slices.Equal(agent.Neighbours, p.Graph.Neighbours[k]) {
			return blame([]any{s.Graph.Value, s.Weights.Value}, "neighbours", k)
		}
		if readsData && !sameData(s.Task.Value, p.Problem.Shards[k], agent.Shard) {
			return blame(s.Task.Value, "data", k)
		}
	}
	// A search for optimal weights is long, and need not end at the same ones.
	if s.Weights.Kind == "optimal" {
		return nil
	}
	rebuilt, err := s.Weights.Value.Build(ctx, weights.Setting{Graph: p.Graph, Subspace: p.Subspace, Dims: p.Weights.Dims, Rounds: int(s.Rounds), Files: scenario.Disk{}})
	if err != nil {
		return s.Locate(section.Within("weights", err))
	}
	for k, agent := range stored.Agents {
		if !nearlyEqual(rebuilt.Rows[k].Values, agent.Row.Values) {
			return blame(s.Weights.Value, "weights", k)
		}
	}
	return nil
}

// sameData allows for a task that now lays the same data out otherwise, and so has the same gradient.
func sameData(task learn.Task, is, was learn.Shard) bool {
	if is.Dim != was.Dim || !nearlyEqual(is.Target, was.Target) {
		return false
	}
	if nearlyEqual(is.Values, was.Values) {
		return true
	}
	gradient := gradientAtProbe(task, is)
	return gradient != nil && nearlyEqual(gradient, gradientAtProbe(task, was))
}

// gradientAtProbe is the true gradient at a point near zero, where no loss is flat. It is nil if there is none.
func gradientAtProbe(task learn.Task, shard learn.Shard) []float64 {
	cost, err := task.Cost(shard)
	expecter, ok := cost.(learn.Expecter)
	if err != nil || !ok {
		return nil
	}
	w, gradient := make([]float64, shard.Dim), make([]float64, shard.Dim)
	for d := range w {
		w[d] = 1e-3 * math.Cos(float64(d))
	}
	expecter.ExpectedGradient(w, gradient)
	return gradient
}

// explainMisreading adds the fix that may be why the files of a folder of format 1 give no plan.
func explainMisreading(dir string, s *scenario.Scenario, err error) error {
	if errors.Is(err, context.Canceled) || filesOf([]any{s.Graph.Value, s.Task.Value, s.Subspace.Value, s.Weights.Value}, dir) == nil {
		return err
	}
	if s.Task.Kind == "exec" || s.Strategy.Kind == "exec" { // the program is the likelier cause
		return err
	}
	return fmt.Errorf("%w\n%s", err, readingFix)
}

func programChange(is, was plan.Program) string {
	missing := map[bool]string{false: "hold", true: "own"}
	clock := map[bool]string{false: scenario.Lockstep, true: scenario.Realtime}
	change := cmp.Or(
		result.Difference("seed", was.Seed, is.Seed),
		result.Difference("trials", was.Trials, is.Trials),
		result.Difference("clock", clock[was.Deadlines], clock[is.Deadlines]),
		result.Difference("coping.missing", missing[was.OwnForMissing], missing[is.OwnForMissing]),
		sectionChange("task", was.Task, is.Task),
		sectionChange("strategy", was.Strategy, is.Strategy),
		sectionChange("compression", was.Compression, is.Compression),
	)
	// Live changes add faults and end them early. They do nothing else.
	for i, f := range was.Faults {
		key := "faults." + strconv.Itoa(i)
		if i >= len(is.Faults) {
			return cmp.Or(change, key+" is gone")
		}
		if is.Faults[i].To > f.To {
			change = cmp.Or(change, key+" lasts longer")
		}
		if now := is.Faults[i]; now.To >= now.From { // else it was ended before it began
			change = cmp.Or(change, sectionChange(key, f.Section, now.Section, "to_round"))
		}
	}
	return change
}

// sectionChange compares the keys that both have, since later releases add some.
func sectionChange(key string, was, is section.Packed, ignored ...string) string {
	if was.Kind != is.Kind {
		return result.Difference(key+".kind", was.Kind, is.Kind)
	}
	var before, after map[string]any
	_ = json.Unmarshal(was.JSON, &before) // a section that is left out has no text
	_ = json.Unmarshal(is.JSON, &after)
	for _, name := range ignored {
		delete(before, name)
	}
	return result.Difference(key, shared(before, after), shared(after, before))
}

// shared returns value with only the keys that other has too, and with each path
// cut down to its last name, since the folder holds copies of the files.
func shared(value, other any) any {
	switch value := value.(type) {
	case string:
		return path.Base(strings.ReplaceAll(value, `\`, "/"))
	case []any:
		others, _ := other.([]any)
		kept := slices.Clone(value)
		for i := range min(len(value), len(others)) {
			kept[i] = shared(value[i], others[i])
		}
		return kept
	case map[string]any:
		others, _ := other.(map[string]any)
		kept := map[string]any{}
		for key := range value {
			if _, both := others[key]; both {
				kept[key] = shared(value[key], others[key])
			}
		}
		return kept
	}
	return value
}

func observerChange(is, was *plan.Observer) string {
	keys := func(o *plan.Observer) any {
		if o == nil {
			return nil
		}
		return map[string]any{"agents": o.Names, "taps": o.Taps, "estimator": o.Estimator, "from_round": o.FromRound, "level": o.Level, "window": o.Window}
	}
	return result.Difference("observer", keys(was), keys(is))
}

// changedFile names a file that differs between two archives of an exec program.
func changedFile(was, is []byte) string {
	before, err := zip.NewReader(bytes.NewReader(was), int64(len(was)))
	if err != nil {
		return "" // the section carries none
	}
	after, err := zip.NewReader(bytes.NewReader(is), int64(len(is)))
	if err != nil {
		return ""
	}
	for _, file := range before.File {
		if !slices.ContainsFunc(after.File, func(f *zip.File) bool { return f.Name == file.Name && f.CRC32 == file.CRC32 }) {
			return file.Name
		}
	}
	return ""
}

// filesOf returns the paths under dir that a section names.
func filesOf(section any, dir string) (files []string) {
	text, _ := json.Marshal(section) // it was read from text
	for words := json.NewDecoder(bytes.NewReader(text)); ; {
		token, err := words.Token()
		if err != nil {
			return files
		}
		if word, ok := token.(string); ok && strings.HasPrefix(word, filepath.Join(dir, "inputs")+string(filepath.Separator)) {
			files = append(files, word)
		}
	}
}

// nearlyEqual allows for the rounding of another CPU.
func nearlyEqual(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool {
		return x == y || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= 1e-11*max(math.Abs(x), math.Abs(y), 1)
	})
}
