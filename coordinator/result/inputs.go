package result

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/proto/section"
)

// AddInput stores a file that a live change brings, in a folder of its own. It returns
// the file's name for the scenario, and a function that takes it out again.
func (f *Folder) AddInput(base string, data []byte) (file section.File, discard func(), err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var dir string
	for n := 1; ; n++ {
		dir = path.Join(inputsDir, "live-"+strconv.Itoa(n))
		if _, err := os.Lstat(f.Path(dir)); err != nil {
			break
		}
	}
	name := path.Join(dir, base)
	file = section.File(f.Path(name))
	f.inputs[file] = name
	discard = func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.inputs, file)
		_ = os.RemoveAll(f.Path(dir)) // nothing names it
	}
	return file, discard, f.writeDurably(name, bytesOf(data))
}

// encodeScenario copies those of the scenario's files that the folder lacks.
func (f *Folder) encodeScenario(s *scenario.Scenario) ([]byte, error) {
	var copying error
	text, err := s.Encode(func(file section.File) string {
		if _, copied := f.inputs[file]; !copied {
			copying = errors.Join(copying, f.copyInput(file))
		}
		return f.inputs[file]
	})
	return text, errors.Join(err, copying)
}

// copyInput keeps a file's name, in a folder of its own if another has it too.
func (f *Folder) copyInput(file section.File) error {
	if inside, err := filepath.Rel(f.Dir, string(file)); err == nil && filepath.IsLocal(inside) && !f.created {
		f.inputs[file] = filepath.ToSlash(inside)
		return nil
	}
	name := path.Join(inputsDir, filepath.Base(string(file)))
	if slices.Contains(slices.Collect(maps.Values(f.inputs)), name) {
		name = path.Join(inputsDir, strconv.Itoa(len(f.inputs)+1), path.Base(name))
	}
	f.inputs[file] = name
	return f.Copy(name, string(file))
}

// checksums returns those of the record, and those of any new inputs that a scenario names.
func (f *Folder) checksums(text []byte) (sums map[string]string, err error) {
	sums = map[string]string{}
	maps.Copy(sums, f.record.Files)
	for _, name := range f.inputs {
		if sums[name] == "" && bytes.Contains(text, []byte(path.Dir(name)+"/")) {
			if sums[name], err = checksum(f.Path(name)); err != nil {
				return nil, err
			}
		}
	}
	return sums, nil
}
