package cli

import (
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/internal/testkit"
)

func TestAWrittenGraphReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 100 {
		agents := 3 + random.IntN(40)
		var names []string
		var links []graph.Link
		ring := random.Perm(agents)
		for k, name := range random.Perm(agents) {
			names = append(names, "n"+strconv.Itoa(name))
			links = append(links, graph.Link{From: ring[k], To: ring[(k+1)%agents]})
		}
		want := graph.New(names, links, trial%2 == 1)
		var text strings.Builder
		if err := writeLinks(&text, want); err != nil {
			t.Fatal(err)
		}
		got, err := (&graph.File{File: "g.csv", Directed: &want.Directed}).Read(testkit.Files{"g.csv": text.String()})
		if err != nil || !reflect.DeepEqual(got.Names, want.Names) || !reflect.DeepEqual(got.Neighbours, want.Neighbours) {
			t.Fatalf("got %+v, %v; want %+v, from\n%s", got, err, want, &text)
		}
	}
}
