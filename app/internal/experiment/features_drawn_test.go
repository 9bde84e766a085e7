package experiment

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/internal/testkit/scenarios"
)

// notDrawn matches what needs a user's program or the wall clock, belongs to
// comparisons or verdicts, or only says how a file is read.
var notDrawn = regexp.MustCompile(`^(clock=realtime|rounds=forever|expect|cases|sweep|repeats|figure|best|plot)\b|layout|` +
	`^graph\.(format|name_attribute|ends|weight|name_column|degrees)\b|\.attribute$|^subspace\.weighted$|^faults\.unit=(s|min|h)$|` +
	`^task\.data\.(label|features|categories|categorical|missing|agent_column|series_column|incomplete_rows|other_agents)\b`)

func TestEveryKindAndKeyIsDrawnInSomeValidScenario(t *testing.T) {
	missing := referenceEntries(t)
	if len(missing) < 200 {
		t.Fatalf("only %d kinds, keys and choices were found in the reference", len(missing))
	}
	planner := Planner{Kinds: agent.AllKinds(agent.Kinds{}, false)}
	dir := t.TempDir()
	for seed := uint64(0); seed < 5000 && len(missing) > 0; seed++ {
		drawn := scenarios.DrawAny(seed)
		var tree any
		testkit.NoError(t, yaml.Unmarshal([]byte(drawn.YAML), &tree))
		entries := entriesOf("", tree)
		if !slices.ContainsFunc(entries, func(entry string) bool { return missing[entry] }) {
			continue
		}
		path, err := drawn.Write(dir)
		testkit.NoError(t, err)
		s, err := Open(path)
		testkit.NoError(t, err)
		if p, err := planner.Plan(t.Context(), s.Document); err == nil {
			p.Close()
			maps.DeleteFunc(missing, func(entry string, _ bool) bool { return slices.Contains(entries, entry) })
		}
	}
	if len(missing) > 0 {
		t.Errorf("scenarios.DrawAny never draws %q", slices.Sorted(maps.Keys(missing)))
	}
}

// referenceEntries returns the reference's keys, such as task.dim, and its choices, such as task.kind=lms.
func referenceEntries(t *testing.T) map[string]bool {
	page, err := os.ReadFile("../../../docs/scenario.md")
	testkit.NoError(t, err)
	_, reference, _ := strings.Cut(string(page), "## Top-level keys\n")
	kindHeading := regexp.MustCompile("^### `(\\w+): (.+)`")
	keyRow := regexp.MustCompile("^\\| `(.+?)` \\| (.*?) \\|")
	word := regexp.MustCompile("`(.+?)`")

	entries := map[string]bool{}
	section, kind := "", ""
	add := func(entry string) {
		entry = section + entry
		if kind != "exec" && !notDrawn.MatchString(entry) {
			entries[entry] = true
		}
	}
	for line := range strings.Lines(reference) {
		if name, ok := strings.CutPrefix(line, "## "); ok {
			section, kind = strings.TrimSpace(name)+".", ""
		} else if m := kindHeading.FindStringSubmatch(line); m != nil {
			kind = m[2]
			add(m[1] + "=" + kind)
		} else if m := keyRow.FindStringSubmatch(line); m != nil {
			key := strings.ReplaceAll(m[1], ".N.", ".")
			add(key)
			for _, choice := range word.FindAllStringSubmatch(m[2], -1) {
				if choice[1] != "false" && choice[1] != "true" {
					add(key + "=" + choice[1])
				}
			}
		}
	}
	return entries
}

func entriesOf(path string, tree any) []string {
	entries := []string{path}
	switch tree := tree.(type) {
	case map[string]any:
		for key, value := range tree {
			entries = append(entries, entriesOf(strings.TrimPrefix(path+"."+key, "."), value)...)
		}
	case []any:
		for _, value := range tree {
			entries = append(entries, entriesOf(path, value)...)
		}
	default:
		entries = append(entries, fmt.Sprint(path, "=", tree))
	}
	return entries
}
