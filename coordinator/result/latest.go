package result

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// MakeLatest points runs/latest at a folder that Create placed under runs/. It
// comes after the inputs are copied, since their paths may lead through the link.
// Where no link can be made, runs/latest is a file that holds the folder's place.
func (f *Folder) MakeLatest() {
	if f.dated == "" {
		return
	}
	// Windows makes a link to a folder only if the target resolves, so it is made beside runs/latest.
	pointer := filepath.Join(Runs, "."+strings.ReplaceAll(filepath.ToSlash(f.dated), "/", "-")+".latest")
	err := os.Symlink(f.dated, pointer)
	if err != nil {
		err = os.WriteFile(pointer, []byte(filepath.ToSlash(f.dated)+"\n"), 0o666)
	}
	if err == nil {
		err = os.Rename(pointer, Latest)
	}
	// Nor does it rename over such a link.
	if _, notLink := os.Readlink(Latest); os.IsPermission(err) && notLink == nil && os.Remove(Latest) == nil {
		err = os.Rename(pointer, Latest)
	}
	if err != nil {
		_ = os.Remove(pointer) // the run has printed its folder
	}
}

// datedPlace returns the place of dir under Runs if makeDated made it, and else nothing.
func datedPlace(dir string) string {
	place := filepath.Join(filepath.Base(filepath.Dir(dir)), filepath.Base(dir))
	stamp := filepath.Base(dir)
	if _, err := time.Parse(stampLayout, stamp[:min(len(stamp), len(stampLayout))]); err != nil {
		return ""
	}
	here, errHere := os.Stat(dir)
	there, errThere := os.Stat(filepath.Join(Runs, place))
	if errHere != nil || errThere != nil || !os.SameFile(here, there) {
		return ""
	}
	return place
}

// Follow returns the folder that path names if that is a runs/latest without a link, and else path itself.
func Follow(path string) string {
	const longest = 4096
	file := filepath.Clean(path)
	info, err := os.Stat(file)
	if err != nil || info.Name() != filepath.Base(Latest) || !info.Mode().IsRegular() || info.Size() > longest {
		return path
	}
	text, err := os.ReadFile(file)
	place := filepath.FromSlash(strings.TrimSpace(string(text)))
	if err != nil || !filepath.IsLocal(place) {
		return path
	}
	return filepath.Join(filepath.Dir(file), place)
}
