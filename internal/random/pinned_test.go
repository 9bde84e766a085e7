package random

import (
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/psimesh/psimesh/internal/kernel"
)

// Stored runs replay only while these numbers stay as they are.
func TestSequencesArePinned(t *testing.T) {
	k, out := NewKey(1, "data").At(2, 3, 4), make([]float64, 100_000)
	k.Uniforms(out)
	uniforms := xxh3.Hash(kernel.Bytes(out))
	k.Normals(out)
	got := [...]uint64{uniforms, xxh3.Hash(kernel.Bytes(out)), k.Rand().Uint64()}
	if want := [...]uint64{0x896c7e2ac79889f2, 0x8c4a38d1de2df62b, 0x3d85e0c4a6466d59}; got != want {
		t.Errorf("got %#x, want %#x", got, want)
	}
}
