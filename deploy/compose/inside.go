package compose

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// marker is set in the coordinator's container.
	marker = "PSIMESH_IN_COMPOSE"
	// The compose file's folder and the scenario's are mounted there.
	projectDir  = "/project"
	scenarioDir = "/scenario"
	runsDir     = "runs"
)

// Inside reports whether this is the coordinator's container.
func Inside() bool { return os.Getenv(marker) != "" }

// Mounted turns the path of a scenario outside the container into its path
// inside. With no such file it returns the bare name, which may be an example's.
func Mounted(outside string) string {
	outside = strings.ReplaceAll(outside, `\`, "/")
	places := []string{path.Join(scenarioDir, path.Base(outside))}
	if filepath.IsLocal(outside) {
		// From here it reaches files in the folders above its own too.
		places = slices.Insert(places, 0, path.Join(projectDir, outside))
	}
	for _, place := range places {
		if info, err := os.Stat(place); err == nil && !info.IsDir() {
			return place
		}
	}
	return path.Base(outside)
}
