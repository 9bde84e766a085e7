package experiment

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/confine"
	"github.com/psimesh/psimesh/proto/section"
)

// Fingerprint is the same for the same job, scenario, overrides and contents of its files.
func (pl Planner) Fingerprint(job string, s Scenario, grid *scenario.Grid) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q\n", job, s.Name)
	read := map[section.File]int{}
	pl.EncodeRuns(hash, grid, func(file section.File) string {
		if read[file] == 0 {
			read[file] = len(read) + 1
			_ = confine.From(string(file))(hash) // the run will say what is wrong with it
		}
		return fmt.Sprint(read[file])
	})
	return hex.EncodeToString(hash.Sum(nil))
}

// EncodeRuns writes the scenario of each run, with each file under the path that rename gives
// it. It leaves out a run that cannot be read, of which planning says more.
func (pl Planner) EncodeRuns(w io.Writer, grid *scenario.Grid, rename func(section.File) string) {
	for i := range grid.Runs() {
		v, err := grid.Variant(i)
		if err != nil {
			continue
		}
		if s, err := pl.Decode(v.Document); err == nil {
			text, _ := s.Encode(rename)
			_, _ = w.Write(text)
		}
	}
}
