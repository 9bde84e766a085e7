package scenario

import (
	"fmt"
	"testing"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/testkit"
)

func TestAFolderOfFormat1ReadsItsInputsAsItDid(t *testing.T) {
	files := testkit.Files{
		"g.gml": `graph [ node [ id 0 label "7" ] node [ id 1 label "5" ] edge [ source 0 target 1 ] ]`,
		"d.csv": "x,hue,y\n1,red,1\n2,blue,0\n3,red,0\n4,blue,1\n",
	}
	for old, want := range map[bool]string{false: "[5 7] 3", true: "[0 1] 1"} {
		s, err := mustRead(t, "graph: {file: g.gml}\ntask: {kind: logistic, data: {file: d.csv}}").Decode(allKinds)
		if err != nil {
			t.Fatal(err)
		}
		if old {
			s.MigrateFormat1()
		}
		g, err := graph.Build(s.Graph.Value, graph.Setting{Files: files})
		if err != nil {
			t.Fatal(err)
		}
		problem, err := s.Task.Value.Split(learn.Setting{Names: g.Names, Files: files})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(g.Names, problem.Shards[0].Dim); got != want {
			t.Errorf("format 1 is %v: the agents and their size are %s, want %s", old, got, want)
		}
	}
}
