package exec

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/edsrzf/mmap-go"

	"github.com/psimesh/psimesh/internal/kernel"
)

// sharedFile is memory that the program maps too. A pipe would cost two more
// copies of every number, and a context switch for every 64 KiB.
type sharedFile struct {
	path    string
	mapped  mmap.MMap
	numbers []float64
}

// reserve makes room for so many numbers. It takes a new file to grow, since
// Windows cannot resize one that is mapped.
func (f *sharedFile) reserve(folder string, numbers int) error {
	if numbers <= len(f.numbers) {
		return nil
	}
	const least = 8 << 10
	numbers = max(numbers, 2*len(f.numbers), least)
	f.release()
	file, err := os.CreateTemp(folder, "arrays-*.bin")
	if err != nil {
		return err
	}
	f.path = file.Name()
	// With holes in the file, a full disk would be a crash and not an error.
	if _, err = file.Write(make([]byte, 8*numbers)); err == nil {
		f.mapped, err = mmap.Map(file, mmap.RDWR, 0)
	}
	f.numbers = kernel.Floats(f.mapped)
	return errors.Join(err, file.Close())
}

func (f *sharedFile) name() string { return filepath.Base(f.path) }

func (f *sharedFile) release() {
	if f.mapped != nil {
		_ = f.mapped.Unmap()  // it fails only for what is not mapped
		_ = os.Remove(f.path) // otherwise it goes with the folder
	}
	*f = sharedFile{}
}
