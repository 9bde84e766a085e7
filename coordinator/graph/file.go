package graph

import (
	"bytes"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// Limits on a graph file.
const (
	MaxFileBytes = 1 << 30
	MaxNesting   = 100
)

// File is a graph that is read from a file. Weights on its links are ignored.
type File struct {
	File          section.File `json:"file" doc:"the graph's file" required:"true"`
	Format        string       `json:"format,omitempty" doc:"by default told from the file's name and contents" enum:"edges,adjlist,matrix,graphml,gml,dot"`
	Directed      *bool        `json:"directed,omitempty" doc:"whether links go one way; by default only where GraphML, GML or DOT says so"`
	NameAttribute string       `json:"name_attribute,omitempty" doc:"in GraphML and GML, the attribute that names the agents, such as label; by default their ids"`
	Trim
}

// Build implements Source.
func (f *File) Build(setting Setting) (*Graph, error) {
	g, err := f.Read(setting.Files)
	return g, section.Within("file", err)
}

// Read returns the graph as its file describes it, connected or not.
func (f *File) Read(files section.Files) (*Graph, error) {
	file, err := files.Open(f.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(format.Decode(file), MaxFileBytes+1))
	if err != nil {
		return nil, f.errorf(0, "%w", err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, f.errorf(0, "the file is empty")
	}
	if len(text) > MaxFileBytes {
		return nil, f.errorf(0, "the file is larger than the limit of %d MiB", MaxFileBytes>>20)
	}
	d, err := f.parse(text)
	if err != nil {
		return nil, err
	}
	if len(d.names) == 0 {
		return nil, f.errorf(0, "the file holds no agents")
	}
	if f.Directed != nil {
		d.directed = *f.Directed
	}
	return d.graph(), nil
}

func (f *File) errorf(line int, message string, args ...any) error {
	return format.Errorf(string(f.File), line, message, args...)
}

func (f *File) parse(text []byte) (*draft, error) {
	switch f.formatOf(text) {
	case "graphml":
		return f.readGraphML(text)
	case "gml":
		return f.readGML(text)
	case "dot":
		return f.readDOT(text)
	case "matrix":
		return f.readMatrix(text)
	case "adjlist":
		return f.readAdjacencyList(text)
	case "edges":
		return f.readEdges(text)
	case "other":
		return nil, f.errorf(0, "psimesh does not read this format; save the graph as an edge list, an adjacency matrix, GraphML, GML, DOT or Matrix Market")
	}
	if isAdjacencyMatrix(text) {
		return f.readMatrix(text)
	}
	return f.readEdges(text)
}

// formats are told by an extension, or else by a mark near the start.
var formats = []struct {
	name       string
	extensions []string
	mark       *regexp.Regexp
}{
	{"graphml", []string{".graphml"}, regexp.MustCompile(`<graphml|^\s*<\?xml`)},
	{"gml", []string{".gml"}, regexp.MustCompile(`(?m)^\s*graph\s*\[[^\]]*\b(node|edge)\s*\[`)},
	{"dot", []string{".dot", ".gv"}, regexp.MustCompile(`(?im)^\s*(strict\s+)?(di)?graph\s*("[^"]*"|\w*)\s*\{`)},
	{"matrix", []string{".mtx"}, regexp.MustCompile(`(?i)^\s*%%MatrixMarket`)},
	{"adjlist", []string{".adjlist"}, nil},
	{"edges", []string{".edges", ".edgelist"}, nil},
	{"other", []string{".json", ".gexf"}, regexp.MustCompile(`(?im)\A\s*[{\[]|^\*vertices\s|^p \w+ \d+ \d+`)}, // JSON, Pajek, DIMACS
}

func (f *File) formatOf(text []byte) string {
	const openingBytes = 4096
	if f.Format != "" {
		return f.Format
	}
	extension := strings.ToLower(path.Ext(string(f.File)))
	for _, known := range formats {
		if slices.Contains(known.extensions, extension) {
			return known.name
		}
	}
	for _, known := range formats {
		if known.mark != nil && known.mark.Match(text[:min(len(text), openingBytes)]) {
			return known.name
		}
	}
	return ""
}

// unixLines makes every line end in \n, so that lines can be counted.
func unixLines(text []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}
