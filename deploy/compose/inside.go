package compose

import (
	"os"
	"path"
	"strings"
)

const (
	// marker is set in the coordinator's container.
	marker = "PSIMESH_IN_COMPOSE"
	// scenarioDir is where the scenario's folder is mounted there.
	scenarioDir = "/scenario"
	runsDir     = "runs"
)

// Inside reports whether this is the coordinator's container.
func Inside() bool { return os.Getenv(marker) != "" }

// Mounted turns the path of a scenario outside the container into its path
// inside. With no such file it returns the bare name, which may be an example's.
func Mounted(outside string) string {
	name := path.Base(strings.ReplaceAll(outside, `\`, "/"))
	if info, err := os.Stat(path.Join(scenarioDir, name)); err != nil || info.IsDir() {
		return name
	}
	return path.Join(scenarioDir, name)
}
