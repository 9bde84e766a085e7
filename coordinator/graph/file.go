package graph

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// MaxNesting bounds the nesting in a graph file.
const MaxNesting = 100

// Values of File.Weight: to ignore all weights, and to take only what is called so, if anything is.
const (
	noWeight    = "none"
	usualWeight = "weight"
)

// File is a graph that is read from a file.
type File struct {
	File          section.File   `json:"file" doc:"the graph's file" required:"true"`
	Format        string         `json:"format,omitempty" doc:"by default told from the file's name and contents" enum:"edges,adjlist,sif,matrix,graphml,gml,dot,json,pajek"`
	Directed      *bool          `json:"directed,omitempty" doc:"whether links go one way; by default only where the file says so"`
	NameAttribute string         `json:"name_attribute,omitempty" doc:"in GraphML, GML, JSON and Pajek, the attribute that names the agents, such as label or id"`
	Ends          []section.Name `json:"ends,omitempty" doc:"an edge list's two columns of agents, by heading or by position from 0"`
	Weight        section.Name   `json:"weight,omitempty" doc:"the column or attribute that holds the links' weights, or none; a weight of 0 is no link"`
	Layout        format.Layout  `json:"layout,omitzero" doc:"overrides what is told from a table's first rows"`
	Trim
	Sampling
}

// Validate implements section.Validator.
func (f *File) Validate() error {
	if f.Ends != nil && (len(f.Ends) != 2 || f.Ends[0] == f.Ends[1]) {
		return section.Errorf("ends", "want two columns, such as [0, 2]")
	}
	return nil
}

// Build implements Source.
func (f *File) Build(setting Setting) (*Graph, error) {
	g, err := f.Read(setting.Files)
	if err != nil {
		return nil, section.Within("file", err)
	}
	if g.Weights != nil {
		g.notef("%s gives the links weights, which only subspace: {kind: laplacian, weighted: true} uses", format.Printable(string(f.File)))
	}
	return g, nil
}

// Read returns the graph as its file describes it, connected or not.
func (f *File) Read(files section.Files) (*Graph, error) {
	d, err := f.parse(files)
	if err != nil {
		return nil, err
	}
	if f.Directed != nil {
		d.directed = *f.Directed
	}
	g := d.graph()
	d.noteLeftOut(g, string(f.File))
	return g, nil
}

// ReadMeasurements reads the links' weights as measurements, such as latencies. Unlike in
// [File.Read], 0 is a value, a link without one is left out, and a repeated link gets its mean.
// Each link has the direction in which it is listed, and its ends are places in names.
func (f *File) ReadMeasurements(files section.Files) (names []string, values map[Link]float64, err error) {
	d, err := f.parse(files)
	if err != nil {
		return nil, nil, err
	}
	return d.names, d.means(), nil
}

func (f *File) parse(files section.Files) (*builder, error) {
	file, err := files.Open(f.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	in, err := format.Open(file, string(f.File))
	if err != nil {
		return nil, err
	}
	isText := in.IsText()
	data, err := in.ReadAll()
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, f.errorf(0, "the file is empty")
	}
	d, err := f.readerOf(data, isText)(f, data)
	if err != nil {
		return nil, err
	}
	if !d.weighed && !slices.Contains([]section.Name{"", noWeight, usualWeight}, f.Weight) {
		return nil, f.errorf(0, "no link has a number for %s", format.Quote(string(f.Weight)))
	}
	if len(d.names) == 0 {
		return nil, f.errorf(0, "the file holds no agents")
	}
	return d, nil
}

func (f *File) errorf(line int, message string, args ...any) error {
	return format.Errorf(string(f.File), line, message, args...)
}

type reader func(f *File, data []byte) (*builder, error)

// formats are told by an extension, or else by a mark near the start. Those without a name are not read.
var formats = []struct {
	name       string
	extensions []string
	mark       *regexp.Regexp
	read       reader
}{
	{"", []string{".gexf"}, regexp.MustCompile(`<gexf`), unread("GEXF", "networkx.read_gexf(FILE)")},
	{"", []string{".g6"}, regexp.MustCompile(`^>>graph6<<`), unread("graph6", "networkx.read_graph6(FILE)")},
	{"", []string{".s6"}, regexp.MustCompile(`^>>sparse6<<`), unread("sparse6", "networkx.read_sparse6(FILE)")},
	{"", []string{".leda", ".gw"}, regexp.MustCompile(`(?m)^LEDA\.GRAPH`), unread("LEDA's format", "networkx.read_leda(FILE)")},
	{"", nil, regexp.MustCompile(`(?m)^p \w+ \d+ \d+`), func(f *File, _ []byte) (*builder, error) {
		return nil, format.Unread(string(f.File), "a DIMACS graph", `awk '/^[ae] / { print $2, $3 }' FILE > net.edges`)
	}},
	{"graphml", []string{".graphml"}, regexp.MustCompile(`<graphml|^\s*<\?xml`), (*File).readGraphML},
	{"gml", []string{".gml"}, regexp.MustCompile(`(?m)^\s*graph\s*\[[^\]]*\b(node|edge)\s*\[`), (*File).readGML},
	{"dot", []string{".dot", ".gv"}, regexp.MustCompile(`(?im)^\s*(strict\s+)?(di)?graph\s*("[^"]*"|\w*)\s*\{`), (*File).readDOT},
	{"matrix", []string{".mtx"}, regexp.MustCompile(`(?i)^\s*%%MatrixMarket`), (*File).readMatrix},
	{"pajek", []string{".paj"}, regexp.MustCompile(`(?im)(^|\r)\s*\*vertices\s`), (*File).readPajek},
	{"json", []string{".json", ".cyjs"}, regexp.MustCompile(`\A\s*(\{|\[\s*[\[{])`), (*File).readJSON},
	{"adjlist", []string{".adjlist"}, regexp.MustCompile(`\A#.*\n# GMT `), (*File).readAdjacencyList},
	{"sif", []string{".sif"}, nil, (*File).readInteractions},
	{"edges", []string{".edges", ".edgelist"}, nil, (*File).readEdges},
}

// NamesGraph reports whether a file's extension is that of a format made for graphs.
func NamesGraph(file section.File) bool {
	for _, known := range formats {
		if known.name != "matrix" && slices.Contains(known.extensions, format.Extension(string(file))) {
			return true
		}
	}
	return false
}

func unread(what, networkX string) reader {
	return func(f *File, _ []byte) (*builder, error) { return nil, f.refuse(what, networkX) }
}

// refuse names a format that NetworkX reads with the given call.
func (f *File) refuse(what, networkX string) error {
	return format.Unread(string(f.File), what, `in Python: networkx.write_graphml(`+networkX+`, "net.graphml")`)
}

func (f *File) readerOf(data []byte, isText bool) reader {
	const openingBytes = 4096
	extension := format.Extension(string(f.File))
	for _, known := range formats {
		if f.Format != "" && f.Format == known.name || f.Format == "" && slices.Contains(known.extensions, extension) {
			return known.read
		}
	}
	for _, known := range formats {
		if isText && known.mark != nil && known.mark.Match(data[:min(len(data), openingBytes)]) {
			return known.read
		}
	}
	if f.Ends == nil && f.isAdjacencyMatrix(data) {
		return (*File).readMatrix
	}
	return (*File).readEdges
}

// unixLines makes every line end in \n, so that lines can be counted.
func unixLines(text []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}
