package compose

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/goccy/go-yaml"
)

// SELinux denies a labelled container the user's folders. All others keep their label.
func TestOnlyServicesThatMountFoldersGoWithoutALabel(t *testing.T) {
	text, err := Stack{Scenario: "mine.yaml", Hosts: 2, Brokers: 2}.File()
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Services map[string]map[string]any }
	if err := yaml.UnmarshalWithOptions([]byte(text), &file, yaml.AllowDuplicateMapKey()); err != nil {
		t.Fatal(err)
	}
	folder := regexp.MustCompile(`^[./]|type:bind`)
	var mounting []string
	for name, service := range file.Services {
		mounts := slices.ContainsFunc(service["volumes"].([]any), func(volume any) bool { return folder.MatchString(fmt.Sprint(volume)) })
		options := service["security_opt"].([]any)
		if slices.Contains(options, "label=disable") != mounts || !slices.Contains(options, "no-new-privileges:true") {
			t.Errorf("%s mounts %v, with the options %v", name, service["volumes"], options)
		}
		if mounts {
			mounting = append(mounting, name)
		}
	}
	if !slices.Contains(mounting, "coordinator") {
		t.Errorf("only %v mount folders", mounting)
	}
}
