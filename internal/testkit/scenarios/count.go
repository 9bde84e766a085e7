package scenarios

import (
	"fmt"
	"os"
	"testing"
)

// Asked returns how many scenarios to run, and the first seed. PSIMESH_SCENARIOS
// gives them as COUNT or COUNT@FIRST_SEED. Without it there are a few, from seed 0.
func Asked(t *testing.T, few int) (count int, first uint64) {
	count = few
	if asked := os.Getenv("PSIMESH_SCENARIOS"); asked != "" {
		if n, _ := fmt.Sscanf(asked, "%d@%d", &count, &first); n == 0 {
			t.Fatalf("PSIMESH_SCENARIOS is %q; want COUNT or COUNT@FIRST_SEED", asked)
		}
	}
	return count, first
}
