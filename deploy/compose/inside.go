package compose

import "os"

const (
	// marker is set in the coordinator's container.
	marker = "PSIMESH_IN_COMPOSE"
	// The compose file's folder and the scenario's are mounted there, for ServeFiles.
	projectDir  = "/project"
	scenarioDir = "/scenario"
	runsDir     = "runs"
)

// Inside reports whether this is the coordinator's container.
func Inside() bool { return os.Getenv(marker) != "" }
