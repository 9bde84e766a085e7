package testkit

import (
	"os"
	"testing"
)

// Full reports whether long tests are to run in full. PSIMESH_SLOW=1 asks for that, as CI does, and -short overrules it.
func Full() bool {
	return os.Getenv("PSIMESH_SLOW") != "" && !testing.Short()
}

// Slow skips a test that is long by nature, unless tests run in full.
func Slow(t testing.TB) {
	t.Helper()
	if !Full() {
		t.Skip("takes long; set PSIMESH_SLOW=1")
	}
}

// Size returns full if tests run in full, and small otherwise.
func Size[T any](small, full T) T {
	if Full() {
		return full
	}
	return small
}
