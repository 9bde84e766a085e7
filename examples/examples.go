// Package examples holds the bundled scenarios.
//
// It is not a supported API.
package examples

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed *.yaml
var files embed.FS

// Default is the example that runs when none is named.
const Default = "demo"

// Tour takes its place under Compose, where the first run is there to be watched.
const Tour = "tour"

// Names lists the examples.
func Names() []string {
	names, _ := fs.Glob(files, "*.yaml") // the pattern is valid
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], ".yaml")
	}
	return names
}

// Text returns an example, if there is one of that name.
func Text(name string) (string, bool) {
	data, err := files.ReadFile(name + ".yaml")
	return string(data), err == nil
}

// Title returns the comment that an example starts with.
func Title(name string) string {
	text, _ := Text(name)
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimPrefix(line, "# ")
}
