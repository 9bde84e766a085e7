package result

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/psimesh/psimesh/internal/confine"
)

// commandFile holds the fingerprint of the coordinator's command that began a run or a comparison.
const commandFile = planDir + "/command"

// WriteCommand lets FindCommand find the folder dir. An empty fingerprint is not kept.
func WriteCommand(dir, fingerprint string) error {
	if fingerprint == "" {
		return nil
	}
	return confine.WriteDurably(dir, commandFile, bytesOf([]byte(fingerprint+"\n")))
}

// FindCommand returns the folder that a command has begun, or nothing. It looks
// where Create would put it: at out if that is given, and else under runs/.
func FindCommand(fingerprint, out string) string {
	dirs := []string{out}
	if out == "" {
		dirs, _ = filepath.Glob(filepath.Join(Runs, "*", "*")) // the pattern is sound
	}
	for _, dir := range slices.Backward(dirs) {
		kept, _ := os.ReadFile(filepath.Join(dir, commandFile)) // most folders have none
		if string(kept) == fingerprint+"\n" && !isUnstarted(dir) {
			return dir
		}
	}
	return ""
}
