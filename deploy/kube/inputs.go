package kube

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
)

const (
	inputsDir = "/inputs"
	// mostInputBytes is what a ConfigMap holds.
	mostInputBytes = mebibyte
)

// Inputs are the scenario and its files, which only the coordinator sees.
type Inputs struct {
	Files []File // for a ConfigMap
	Claim string // or else an existing volume that holds them
}

// File is one input.
type File struct {
	Key, Path  string // in the ConfigMap, and under its mount
	Data       []byte
	Executable bool
}

// Gather reads a scenario and its files, whose paths are relative to this folder.
// It keeps their places relative to each other, and returns the scenario's in the pod.
func Gather(scenario string, files []string) (inputs Inputs, place string, err error) {
	paths := append([]string{scenario}, files...)
	for i, name := range paths {
		if filepath.IsAbs(name) {
			return inputs, "", fmt.Errorf("the scenario names %s, which no pod has; write the path relative to the scenario", name)
		}
		if paths[i], err = filepath.Abs(name); err != nil {
			return inputs, "", err
		}
	}
	root := commonFolder(paths)
	place = path.Join(inputsDir, under(root, paths[0]))
	slices.Sort(paths)
	var total int64
	for i, name := range slices.Compact(paths) {
		info, err := os.Stat(name)
		if err != nil {
			return inputs, "", err
		}
		total += info.Size()
		if total > mostInputBytes {
			return inputs, "", fmt.Errorf("with %s the inputs pass the 1 MiB that a ConfigMap holds; put them on a volume, and name its claim with --inputs-claim", name)
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return inputs, "", err
		}
		inputs.Files = append(inputs.Files, File{"file-" + strconv.Itoa(i), under(root, name), data, info.Mode()&0o100 != 0})
	}
	return inputs, place, nil
}

// OnClaim returns inputs that lie on a volume as they do under this folder, and the scenario's place in the pod.
func OnClaim(claim, scenario string, files []string) (Inputs, string, error) {
	for _, name := range append([]string{scenario}, files...) {
		if !filepath.IsLocal(name) {
			return Inputs{}, "", fmt.Errorf("the volume stands for this folder, and %s is not under it", name)
		}
	}
	return Inputs{Claim: claim}, path.Join(inputsDir, filepath.ToSlash(scenario)), nil
}

func commonFolder(paths []string) string {
	root := filepath.Dir(paths[0])
	outside := func(name string) bool { return !filepath.IsLocal(under(root, name)) }
	for slices.ContainsFunc(paths, outside) && root != filepath.Dir(root) {
		root = filepath.Dir(root)
	}
	return root
}

func under(root, name string) string {
	relative, _ := filepath.Rel(root, name) // both are absolute
	return filepath.ToSlash(relative)
}
