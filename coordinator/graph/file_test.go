package graph

import (
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

func read(name section.File, text string) (*Graph, error) {
	return (&File{File: name}).Read(testkit.Files{name: text})
}

// sketch lists the agents, and then the links.
func sketch(g *Graph) string {
	words := slices.Clone(g.Names)
	for _, link := range g.Links() {
		words = append(words, g.Names[link.From]+map[bool]string{false: "-", true: ">"}[g.Directed]+g.Names[link.To])
	}
	return strings.Join(words, " ")
}

const (
	numbered = "1 2 10 1-2 2-10"
	lettered = "b a c b-a a-c"
)

var graphFiles = []struct{ name, text, want string }{
	{"g.txt", "10 2\n2 1\n1 2\n1 1\n", numbered},
	{"g.txt", "3\r10\t2\r2 1\r", numbered},
	{"g.txt", "My graph of three\n# note\n10 2 0.5\n2 1 0.25 # weak\n", numbered},
	{"g.txt", "10 2 {'weight': 1, 'x': 2}\n2 1 {}\n", numbered},
	{"g.txt", "1E+01 2.000e+00\n2.0 1.0\n", numbered},
	{"g.csv", "left;right\n10;2\n2;1\n", numbered},
	{"g.csv", "Weight,Target,Source\n1,10,2\n1,2,1\n0,1,10\n", numbered},
	{"g.csv", "10,2,1\n2,1,1\n1,1,1\n", numbered},
	{"g.csv", ",10,2,1\n10,0,1,0\n2,1,0,1\n1,0,1,0\n", numbered},
	{"g.adjlist", "1\n2 1 10\n10\n", numbered},
	{"g.txt", "b a\na c\n", lettered},
	{"g.csv", "from,to\nb,a\na,c\n", lettered},
	{"g.csv", "b,a,c\n0,1,0\n1,0,1\n0,1,0\n", lettered},
	{"g.csv", ",a,b,c\nb,1,0,0\na,0,1,1\nc,1,0,0\n", "b a c b-a a-c"},
	{"g.csv", "New York,Boston\nBoston,'=x\n", "New York Boston =x New York-Boston Boston-=x"},
	{"g.csv", "0,1,0\n1,0,1\n0,1,0\n", "0 1 2 0-1 1-2"},
	{"g.csv", "0,1,2\n0,1,0\n1,0,1\n0,1,0\n", "0 1 2 0-1 1-2"},
	{"g.csv", "0,1\n1,2\n", "0 1 2 0-1 1-2"},
	{"g.csv", "0,1\n0,1\n1,2\n", "0 1 2 0-1 1-2"},
	{"g.csv", "0,1\n1,0\n1,2\n", "0 1 2 0-1 1-2"},
	{"g.csv", "1,0\n1,2\n", "0 1 2 0-1 1-2"},
	{"g.adjlist", "b a\na c\nc\n", lettered},
	{"g.adjlist", "\"New York\" Boston\nBoston\n", "New York Boston New York-Boston"},
	{"g.txt", "#make.py\n# GMT Sat Jan  2 15:53:31 2027\n# \n2 1 10\n1\n10\n", numbered},
	{"g.txt", "solo\n", "solo"},
	{"g.txt", "0 1\n1 2\n7\n", "0 1 2 7 0-1 1-2"},
	{"g", "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n", "1 2 3 1-2 2-3"},
	{"g", "graph { b -- a -- \"c\" [len=2] } // end", lettered},
	{"g.gv", "digraph g { a -> {b c}; subgraph s { c -> a } }", "a b c c>a a>b a>c"},
	{"g", "graph [ # note\n directed 1 edge [ source 2 target 1 ] node [ id 2 label \"x ]\" graphics [ x 1 ] ] node [ id 1 ] ]", "1 2 2>1"},
	{"g.xml", `<graphml><graph edgedefault="undirected"><node id="b"/><edge source="a" target="c"/><node id="a"/><node id="c"/><edge source="a" target="b"/></graph></graphml>`, lettered},
	{"g.GraphML", "<?xml version='1.0' encoding='ISO-8859-1'?><graphml><graph edgedefault='directed'><node id='\xe9'/><node id='a'/><node id='c'/>" +
		"<edge source='\xe9' target='a'/><edge source='a' target='c' directed='false'/></graph></graphml>", "é a c é>a c>a a>c"},
}

func TestGraphFiles(t *testing.T) {
	for _, c := range graphFiles {
		if g, err := read(section.File(c.name), c.text); err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if sketch(g) != c.want {
			t.Errorf("%q: got %s, want %s", c.text, sketch(g), c.want)
		}
	}
}

func TestBadGraphFilesNameThePlaceAndCause(t *testing.T) {
	for _, c := range [][3]string{
		{"g.csv", "from,to\n", "g.csv: the file holds no agents"},
		{"g.csv", "1,2\n,3\n", "g.csv, line 2: an agent's name is missing"},
		{"g.txt", "0 1 2 3\n1 2\n2 3\n", "format: edges, adjlist or matrix"},
		{"g.csv", "0,1,0,0,0,0,1\n1,0,1,0,0,0,0\n", "neither an edge list nor a square matrix"},
		{"g.csv", "NaN,0.5,0\n0.5,0,1\n0,1,0\n", `line 1, column 2: "0.5" fits neither`},
		{"g.csv", "from,to,weight\n-,-,-\n1,2,1\n", `line 2, column 3: "-" is not a number`},
		{"g.csv", "1,2\n2,3\n3,4\n4,5\nTotal,14\n", "row of totals"},
		{"g.txt", "5 5\n0 1\n1 2\n2 3\n3 4\n4 0\n", "line 1: this may be a link, or the counts"},
		{"g.csv", "from,to\n1,2\n2,3\n3,NA\n", `"NA" stands for a missing one`},
		{"g.adjlist", "New York Boston\nBoston\n", `"New York" may be one name, or two agents`},
		{"g.adjlist", "node 1 node 2\nnode 2\n", `"node 1" may be one name`},
		{"g.txt", "0 1 3\n1 2\n2 3\n3\n", "a weight, or a second neighbour"},
		{"g.txt", "New York San Jose\nSan Jose Las Vegas\nLas Vegas New York\n", "names with blanks"},
		{"g.col", "p edge 3 2\ne 1 2\ne 2 3\n", "DIMACS"},
		{"g.json", `{"nodes": []}`, "want node-link JSON"},
		{"g.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 0\n", "must be square"},
		{"g.mtx", "%%MatrixMarket matrix coordinate real general\n99999999 99999999 0\n", "limit"},
		{"g.gml", "graph [\nnode [ id 1 ]\nedge [ source 1 target 2 ] ]", `line 3: an edge ends at "2"`},
		{"g.gml", "graph [ node [ id 1 ]\nnode [ id 1 ] ]", "line 2: two nodes have the id"},
		{"g.gml", "graph [ node [ id 1 ]", "cut short"},
		{"g.gml", strings.Repeat("a [ ", 1000), "nest deeper"},
		{"g.graphml", "<graphml>\n<graph>\n<node id='a'>", "line 3: the XML is broken"},
		{"g.graphml", "<graphml>" + strings.Repeat("<a>", 1000), "nest deeper"},
		{"g.graphml", "<gexf/>", "not GraphML"},
		{"g.dot", "graph { a -- }", "not valid DOT"},
		{"g.dot", "graph " + strings.Repeat("{", 1000) + strings.Repeat("}", 1000), "nest deeper"},
	} {
		if _, err := read(section.File(c[0]), c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.60q: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestDisconnectedFileIsRefusedOrTrimmed(t *testing.T) {
	setting := Setting{Files: testkit.Files{"g": "x y\na b\nb c\n"}}
	_, err := build("file", `{"file":"g"}`, setting)
	if err == nil || !strings.Contains(err.Error(), "2 components") || !strings.Contains(err.Error(), `"x", "y"`) {
		t.Errorf("got %v", err)
	}
	if g := mustBuild(t, "file", `{"file":"g","largest_component":true}`, setting); sketch(g) != "a b c a-b b-c" || len(g.Notes) != 1 {
		t.Errorf("got %s, %q", sketch(g), g.Notes)
	}
	if _, err = build("file", `{"file":"g","directed":true}`, setting); err == nil || !strings.Contains(err.Error(), "5 components") {
		t.Errorf("got %v", err)
	}
}

func TestPublicGraphsHaveTheirCounts(t *testing.T) {
	graphs := map[string]*Graph{}
	for name, want := range map[string][4]int{ // agents, links, components, largest
		"Abilene.graphml": {11, 14, 1, 11}, "Geant2012.graphml": {40, 61, 1, 40}, "Geant2012.gml": {40, 61, 1, 40},
		"Interoute.gml": {110, 146, 1, 110}, "DialtelecomCz.gml": {193, 151, 56, 138}, "36_nodes.edges": {36, 109, 1, 36},
		"ca-GrQc.txt": {5242, 14484, 355, 4158}, "karate.mtx": {34, 78, 1, 34}, "Petersen.dot": {10, 15, 1, 10},
		"unix.dot": {41, 49, 41, 1}, "los_adj.csv": {207, 1313, 2, 206},
	} {
		g, err := (&File{File: section.File(testkit.Shared(t, "data/graphs/"+name))}).Read(testkit.Files{})
		if err != nil {
			t.Fatal(err)
		}
		graphs[name] = g
		if parts := g.Components(); [4]int{g.Agents(), len(g.Links()), len(parts), len(parts[0])} != want {
			t.Errorf("%s: %d agents, %d links, %d components", name, g.Agents(), len(g.Links()), len(parts))
		}
	}
	if sketch(graphs["Geant2012.gml"]) != sketch(graphs["Geant2012.graphml"]) {
		t.Error("Geant2012 differs between its two formats")
	}
}

func FuzzReadFile(f *testing.F) {
	for _, c := range graphFiles {
		f.Add(c.name, c.text)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		g, err := read(section.File(name), text)
		if err != nil {
			return
		}
		for k, name := range g.Names {
			if found, err := g.Index(section.Name(name)); found != k || err != nil || g.Hears(k, k) {
				t.Fatalf("agent %d is %q: found %d, %v", k, name, found, err)
			}
		}
	})
}

func TestAFirstLinkThatMayBeAHeaderIsNoted(t *testing.T) {
	g, err := (&File{File: "g.csv"}).Read(testkit.Files{"g.csv": "0,1\n1,2\n2,3\n3,1\n"})
	if err != nil || len(g.Links()) != 4 || !strings.Contains(strings.Join(g.Notes, " "), "header_rows: 1") {
		t.Errorf("got %+v, with error %v", g, err)
	}
}
