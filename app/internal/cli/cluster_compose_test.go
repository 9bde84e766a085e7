package cli

import (
	"io"
	"path/filepath"
	"testing"

	"github.com/psimesh/psimesh/agent"
	"github.com/psimesh/psimesh/agent/fault"
)

func TestABinaryWithOnlyFaultsOfItsOwnPutsItselfInTheImage(t *testing.T) {
	a := &app{stderr: io.Discard, extensions: agent.Kinds{Faults: fault.Kinds[:1]}}
	f := &composeFlags{out: filepath.Join(t.TempDir(), "compose.yml")}
	// Whether the test's own binary suits an empty image depends on how it was built.
	if err := a.chooseImage(f); f.binary == "" {
		t.Errorf("the image is not built from this binary: %+v, %v", f, err)
	}
}
