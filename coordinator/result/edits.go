package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/psimesh/psimesh/coordinator/scenario"
)

// Edit is a change that was made to a run folder after psimesh wrote it.
type Edit struct {
	File   string // its path
	Change string
}

func (e *Edit) Error() string {
	return fmt.Sprintf("%s was edited since the run began: %s. Undo that, or start a new run from the folder's scenario with `psimesh run`", e.File, e.Change)
}

// CheckEdits returns an *Edit if the scenario or an input in dir is not as
// psimesh left it. Recorded is false for format 1, which kept no record to tell by.
func CheckEdits(dir string) (recorded bool, err error) {
	r, err := readRecord(dir)
	if r == nil {
		return false, err
	}
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		if !filepath.IsLocal(name) {
			return true, &Edit{filepath.Join(dir, recordFile), "it lists a file outside the folder"}
		}
		path := filepath.Join(dir, name)
		switch sum, err := checksum(path); {
		case errors.Is(err, fs.ErrNotExist):
			return true, &Edit{path, "it is gone"}
		case err != nil:
			return true, err
		case sum != r.Files[name]:
			return true, &Edit{path, "its contents differ"}
		}
	}
	if r.Scenario == "" { // a comparison
		return true, nil
	}
	path := filepath.Join(dir, ScenarioFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return true, err
	}
	change, err := scenarioChange(r.Scenario, string(text))
	if change != "" && r.NextScenario != "" {
		change, err = scenarioChange(r.NextScenario, string(text))
	}
	if err != nil {
		return true, fmt.Errorf("%s: %w", path, err)
	}
	if change != "" {
		return true, &Edit{path, change}
	}
	return true, nil
}

// scenarioChange names the first key that differs, of those that bear on what is
// computed in a round. Comments and layout do not count.
func scenarioChange(before, after string) (string, error) {
	if before == after {
		return "", nil
	}
	var was, is map[string]any
	if err := errors.Join(yaml.Unmarshal([]byte(before), &was), yaml.Unmarshal([]byte(strings.TrimPrefix(after, "\ufeff")), &is)); err != nil {
		return "", err
	}
	free := []string{"rounds", "expect", "goal"}
	if was["clock"] == scenario.Lockstep && !holdsTime(was["faults"]) {
		free = append(free, "pace")
	}
	for _, key := range free {
		delete(was, key)
		delete(is, key)
	}
	return Difference("", was, is), nil
}

// holdsTime reports whether a value has a time in it, or a table that may have one, which the pace turns into rounds.
func holdsTime(value any) bool {
	if text, ok := value.(string); ok {
		_, err := time.ParseDuration(text)
		return err == nil && text != "0" || text == "trace"
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(children(value))), holdsTime)
}

// children returns the entries of a decoded mapping or list, and nil for anything else.
func children(value any) map[string]any {
	list, ok := value.([]any)
	if !ok {
		mapping, _ := value.(map[string]any)
		return mapping
	}
	items := map[string]any{}
	for i, item := range list {
		items[strconv.Itoa(i)] = item
	}
	return items
}

// Difference says where two decoded values of a key first differ, as in
// "strategy.step_size was 0.01, and is 0.02". It is empty if they do not.
func Difference(key string, was, is any) string {
	before, after := children(was), children(is)
	if before == nil || after == nil {
		if shown(was) == shown(is) {
			return ""
		}
		return fmt.Sprintf("%s was %.80s, and is %.80s", key, shown(was), shown(is))
	}
	if key != "" {
		key += "."
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	names = slices.Compact(names)
	// Another kind has other keys, which would only hide the cause.
	for _, name := range slices.Concat([]string{"kind", "rule"}, names) {
		if difference := Difference(key+name, before[name], after[name]); difference != "" {
			return difference
		}
	}
	return ""
}

func shown(value any) string {
	if value == nil {
		return "not given"
	}
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(text)
}
