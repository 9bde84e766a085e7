package result

import (
	"encoding/json"
	"runtime"
	"runtime/debug"
)

// Origin says what computed a run. Digests repeat only on one CPU architecture.
type Origin struct {
	Release      string `json:"release,omitempty"`
	Architecture string `json:"architecture,omitempty"`
}

// ThisOrigin describes the running program, which may be a user's that imports psimesh.
func ThisOrigin() Origin {
	const module = "github.com/psimesh/psimesh"
	origin := Origin{Release: "(devel)", Architecture: runtime.GOARCH}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&build.Main}, build.Deps...) {
			if m.Path == module && m.Version != "" {
				origin.Release = m.Version
			}
		}
	}
	return origin
}

// record is plan/record.json. A folder of format 1 has none.
type record struct {
	Format int `json:"format"`
	Origin
}

func (f *Folder) writeRecord() error {
	data, err := json.MarshalIndent(record{Format: Format, Origin: ThisOrigin()}, "", "  ")
	if err != nil {
		return err
	}
	return f.write(recordFile, true, bytesOf(append(data, '\n')))
}
