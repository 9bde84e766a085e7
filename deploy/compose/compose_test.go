package compose

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

func TestNamesStayText(t *testing.T) {
	for want, stack := range map[string]Stack{
		"agent-17 agent-b broker coordinator files observer":         {Agents: []string{"17", "b"}, Hosts: 2, Brokers: 1},
		"broker coordinator files host-0 host-1 observer":            {Agents: []string{"a\n  evil:\n    image: x", "$HOME"}, Hosts: 2, Brokers: 1},
		"broker-0 broker-1 coordinator files host-0 host-1 observer": {Agents: []string{"a", "b", "c"}, Hosts: 2, Brokers: 2},
	} {
		stack.Scenario = `my "study": #1/a.yaml`
		stack.Build = "."
		text, err := stack.File()
		if err != nil {
			t.Fatal(err)
		}
		var file struct{ Services map[string]any }
		if err := yaml.UnmarshalWithOptions([]byte(text), &file, yaml.AllowDuplicateMapKey()); err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		if got := strings.Join(slices.Sorted(maps.Keys(file.Services)), " "); got != want {
			t.Errorf("the services are %s, want %s", got, want)
		}
		command := file.Services["coordinator"].(map[string]any)["command"].([]any)
		if command[1] != "${PSIMESH_SCENARIO:-./"+stack.Scenario+"}" {
			t.Errorf("the coordinator runs %q", command)
		}
	}
	if _, err := (Stack{Scenario: "${HOME}.yaml", Hosts: 1, Brokers: 1}).File(); err == nil {
		t.Error("a path that Compose would expand is accepted")
	}
}
