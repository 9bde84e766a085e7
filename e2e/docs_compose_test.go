//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

// Compose 1.29 lacks some long flags, such as kill --signal.
func TestComposeFlagsInTheDocsAreKnownToVersion1(t *testing.T) {
	t.Parallel()
	compose := testkit.Program(t, "docker-compose")
	pages, err := filepath.Glob("../docs/*.md")
	testkit.NoError(t, err)
	// A command, and the flags that follow it before any service is named.
	use := regexp.MustCompile(`docker compose (?:-[fp] \S+ )*([a-z]+)((?: -[-\w]+(?: [A-Z]+\b)?)+)`)
	help := map[string]string{}
	for _, path := range append(pages, "../README.md") {
		text, err := os.ReadFile(path)
		testkit.NoError(t, err)
		for _, match := range use.FindAllStringSubmatch(string(text), -1) {
			command := match[1]
			if help[command] == "" {
				printed, _ := exec.Command(compose, command, "--help").CombinedOutput() // an unknown command knows no flag
				help[command] = string(printed)
			}
			for _, flag := range strings.Fields(match[2]) {
				if flag[0] == '-' && !regexp.MustCompile(`\s`+flag+`[\s,=]`).MatchString(help[command]) {
					t.Errorf("%s: docker-compose %s has no flag %s", path, command, flag)
				}
			}
		}
	}
	if help["kill"] == "" {
		t.Error("the docs' use of kill was not found")
	}
}
