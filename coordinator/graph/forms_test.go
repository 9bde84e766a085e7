package graph

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

func TestFilesThatFollowTheirSpecifications(t *testing.T) {
	for name, want := range map[string]string{
		"star.gml": "0 1 2 3 0-2 1-2 2-3", "tags.csv": "a b c d a-b b-c a-d c-d", "grid.adjlist": "9 agents, 12 links",
		"multiline.adjlist": "multiline adjacency list", "ring.g6": "graph6", "one.graphml": "a b c c>a a>b b>c",
		"zero.graphml": "a b c a-b a-c b-c", "group.graphml": "3 agents, 2 links", "html.dot": "3 agents, 3 links", "named.dot": "4 agents, 5 links",
		"cat.dot": "strings joined with +", "comma.dot": "nodes with commas", "latin.dot": "not UTF-8", "brace.dot": "121 agents, 120 links",
		"unsigned.mtx": "3 agents, 3 links", "fortran.mtx": "[[1 0.5] [1 1] [0.5 1]]",
	} {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		if got := outcome(&File{File: section.File(name)}, string(text)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

// outcome is the graph with its weights and notes, or else the error.
func outcome(f *File, text string) string {
	g, err := f.Read(testkit.Files{f.File: text})
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("|%s| %d agents, %d links %v %s", sketch(g), g.Agents(), len(g.Links()), g.Weights, g.Notes)
}

func TestEdgeListsInManyForms(t *testing.T) {
	const path, weights = "|a b c a-b b-c|", "[[2] [2 0.5] [0.5]]"
	for _, c := range [][]string{
		{"a\tb\t1\nb\tc\t1\na\tc\t0\n", path, "left out 1 link with a weight or flag of 0"},
		{"a b True\nb c True\na c False\n", path},
		{"gene,other,score\na,b,2\nb,c,0.5\na,c,0\n", path, weights},
		{"regulator,target,exists\na,b,1\nb,c,1\na,c,0\n", path},
		{"from,to,weight,is_edge\na,b,2,1\nb,c,0.5,1\na,c,3,0\n", path, weights},
		{"from,to,linked\na,b,yes\nb,c,Yes\na,c,no\n", path, "flag of 0"},
		{"from,to,toll\na,b,yes\nb,c,no\n", path, `left out the column "toll"`},
		{"from,to,delay\na,b,0\nb,c,2\n", path, `left out the column "delay"`},
		{"a b 0\nb c 2\n", "from,to,weight or from,to,time"},
		{"a b {'weight': 2}\nb c {'x': 0, 'weight': 0.5}\n", path, weights},
		{"a b 1\nb a 3\nb c 0.25\nb c 0.25\nc c 1\n", weights, "merged 1 repeated link", "1 link from an agent to itself"},
		{"a pp b\nb pd c\n", path, "kind of link"},
		{"1 pp 2\n2 pp 3\n3 pp 1\n", "|1 2 3 1-2 1-3 2-3|"},
		{"a,b,friend\nb,c,foe\n", path, "left out column 3"},
		{"New York Boston\nBoston Salem\n", "names with blanks"},
		{"New York Boston {}\nBoston New York {}\n", "names with blanks"},
		{"node 1 node 2\nnode 2 node 3\n", "names with blanks"},
		{"\"New York\" Boston\nBoston Salem\n", "3 agents, 2 links"},
		{"(0, 0),(0, 1)\n(0, 1),(1, 1)\n", "|(0, 0) (0, 1) (1, 1) (0, 0)-(0, 1) (0, 1)-(1, 1)|"},
		{"[0, 0] [0, 1]\n[0, 1] [1, 1]\n", "3 agents, 2 links"},
		{",x,y\n0,a,b\n1,b,c\n", path},
		{",0,1\n0,5,6\n1,6,7\n2,7,8\n3,8,9\n", "|5 6 7 8 9 "},
		{"\"x\" \"y\"\n\"1\" \"a\" \"b\"\n\"2\" \"b\" \"c\"\n", path},
		{"0,a,b\n1,b,c\n", path},
		{"0,1\na,b\nb,c\n", path},
		{"0,5,2\n1,2,9\n2,9,1\n3,1,5\n", "may number the rows"},
		{"0 1 4\n1 2 2\n2 3 7\n3 0 1\n", "|0 1 2 3 0-1 1-2 0-3 2-3|"},
		{"0 2\n1 {}\n2 {}\n", "multiline adjacency list"},
		{"(0, 0),(0, 1),{}\n(0, 1),(1, 1),{}\n(1, 1),(1, 0),{}\n(1, 0),(0, 0),{}\n(1, 0),(2, 0),{'a': 1, 'b': 2}\n", "5 agents, 5 links"},
		{"u,v\na,b\nb,c\n", path},
		{"u v\nv w\n", "|u v w u-v v-w|"},
		{"node1,node2\nnode2,node3\n", "3 agents, 2 links"},
		{"Links,Links,More\nfrom,to,weight\na,b,2\nb,c,0.5\n", path, weights},
		{"a|b\nb|c\n", path},
		{"North,East\nnorth,Caf\u00e9\nCafe\u0301,East\n", `"North", "north", `, "\"Caf\u00e9\", \"Cafe\u0301\""},
		{",a,b,c\na,0,1,0\nb,1,0,\nc,0,1,0\n", "line 3, column 4"},
		{"*Vertices 3\n1 \"a\" 0 0\n2 b 1 0\n3 c 2 0\n*Edges\n1 2 2\n2 3 0.5\n", path, weights},
		{"*vertices 3\n*arcslist\n1 2 3\n", "|1 2 3 1>2 1>3|"},
		{`{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}], "links": [{"source": 0, "target": 1, "value": 2}, {"source": "b", "target": 2, "value": 0.5}]}`, path, weights},
		{`{"directed": true, "nodes": [{"id": [0, 1]}, {"id": 7}], "edges": [{"source": [0, 1], "target": 7}]}`, "|(0, 1) 7 (0, 1)>7|"},
		{`<graphml><key id="d" for="edge" attr.name="weight"><default>2</default></key><graph><node id="a"/><node id="b"/><node id="c"/>` +
			`<edge source="a" target="b"/><edge source="b" target="c"><data key="d">0.5</data></edge></graph></graphml>`, path, weights},
		{"graph { a -- b [weight=2]; b -- c [weight=\"0.5\"] }", path, weights},
	} {
		got := outcome(&File{File: "g"}, c[0])
		for _, want := range c[1:] {
			if !strings.Contains(got, want) {
				t.Errorf("%q: got %s, want %s", c[0], got, want)
			}
		}
	}
}

func TestKeysOverrideWhatIsGuessed(t *testing.T) {
	for _, c := range []struct {
		file       File
		text, want string
	}{
		{File{Ends: []section.Name{"2", "1"}, Weight: "none"}, "0,b,a\n0,c,b\n", "|a b c a-b b-c|"},
		{File{Ends: []section.Name{"p", "q"}, Weight: "km"}, "km,q,p\n2,b,a\n", "|a b a-b| 2 agents, 1 links [[2] [2]]"},
		{File{Layout: format.Layout{HeaderRows: new(0)}}, "0,1\n1,2\n", "|0 1 2 0-1 1-2|"},
		{File{Layout: format.Layout{HeaderRows: new(1)}}, "0,1\n1,2\n", "|1 2 1-2|"},
		{File{Format: "adjlist", Layout: format.Layout{Separator: "blanks"}}, "a b c\n", "|a b c a-b a-c|"},
		{File{Format: "adjlist", Layout: format.Layout{Separator: "tab"}}, "a 1\tb 2\nb 2\n", "|a 1 b 2 a 1-b 2|"},
		{File{Weight: "size"}, "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] ]", `no link has a number for "size"`},
		{File{NameAttribute: "label"}, `graph [ node [ id 1 label "x" ] node [ id 2 label "x" ] node [ id 3 label "y" ] ]`, "|x (1) x (2) y|"},
		{File{NameAttribute: "id"}, `graph [ node [ id 0 label "7" ] node [ id 1 label "5" ] ]`, "|0 1|"},
	} {
		c.file.File = "g"
		if got := outcome(&c.file, c.text); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
}
