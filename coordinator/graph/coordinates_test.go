package graph

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/internal/testkit"
)

func TestCoordinates(t *testing.T) {
	files := testkit.Files{
		"plane": "name;X;Y\nb;0;0\na;1,5;0\nlost;;\nc;4;0\n",
		// One degree along the equator is 111.2 km, and the first two lie across the date line.
		"globe": "lat,lon,id\n0,179.5,b\n0,-179.5,a\n0,-178.5,c\n",
	}
	for _, keys := range []string{`"plane","neighbours":1`, `"plane","radius":2.5`, `"globe","radius":111.3`} {
		if g := mustBuild(t, "coordinates", `{"file":`+keys+`}`, Setting{Files: files}); sketch(g) != lettered {
			t.Errorf("%s: got %s", keys, sketch(g))
		}
	}
	if _, err := build("coordinates", `{"file":"globe","radius":111.1}`, Setting{Files: files}); err == nil {
		t.Error("agents 111.2 km apart were linked")
	}
	g := mustBuild(t, "coordinates", `{"file":"plane","neighbours":1}`, Setting{Files: files, Measured: []string{"c", "lost", "new", "b"}})
	if sketch(g) != "b c b-c" || !strings.Contains(fmt.Sprint(g.Notes), `"lost", "new"`) {
		t.Errorf("got %s, %q", sketch(g), g.Notes)
	}
}

func TestNearestNeighboursMatchBruteForceOnALattice(t *testing.T) {
	points := mustBuild(t, "grid", `{"agents":100}`, Setting{}).Positions
	var want []Link
	for k, p := range points {
		others := num.UpTo(len(points))
		squared := func(l int) int {
			return int((p[0]-points[l][0])*(p[0]-points[l][0]) + (p[1]-points[l][1])*(p[1]-points[l][1]))
		}
		slices.SortStableFunc(others, func(a, b int) int { return squared(a) - squared(b) })
		for _, l := range others[1:7] {
			want = append(want, Link{From: l, To: k})
		}
	}
	if got := newKDTree(points).linksToNearest(6); !reflect.DeepEqual(New(Numbered(100), got, true), New(Numbered(100), want, true)) {
		t.Errorf("got %v", got)
	}
}
