package graph

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

func build(kind, keys string, setting Setting) (*Graph, error) {
	source, err := Kinds.Unpack(section.Packed{Kind: kind, JSON: []byte(keys)})
	if err != nil {
		return nil, err
	}
	return Build(source, setting)
}

func mustBuild(t testing.TB, kind, keys string, setting Setting) *Graph {
	t.Helper()
	g, err := build(kind, keys, setting)
	if err != nil {
		t.Fatalf("%s %s: %v", kind, keys, err)
	}
	return g
}

func TestGeneratedGraphsHaveTheirCounts(t *testing.T) {
	for _, c := range []struct {
		kind, keys    string
		agents, links int
	}{
		{"ring", `{"agents":7}`, 7, 7},
		{"ring", `{"agents":2}`, 2, 1},
		{"ring", `{"agents":7,"reach":2,"directed":true}`, 7, 14},
		{"path", `{"agents":50}`, 50, 49},
		{"star", `{"agents":9}`, 9, 8},
		{"complete", `{"agents":6}`, 6, 15},
		{"complete", `{"agents":7}`, 7, 21},
		{"grid", `{"rows":3,"columns":4}`, 12, 17},
		{"grid", `{"agents":50}`, 50, 85},
		{"grid", `{"agents":7}`, 7, 8},
		{"grid", `{"agents":16,"wrap":true}`, 16, 32},
		{"erdos-renyi", `{"agents":9,"probability":1}`, 9, 36},
		{"erdos-renyi", `{"agents":9,"probability":1,"directed":true}`, 9, 72},
		{"geometric", `{"agents":9,"radius":1.5}`, 9, 36},
		{"small-world", `{"agents":40,"degree":6,"probability":0.5}`, 40, 120},
		{"small-world", `{"agents":5,"probability":1}`, 5, 10},
		{"scale-free", `{"agents":40,"attach":3}`, 40, 111},
	} {
		if g := mustBuild(t, c.kind, c.keys, Setting{}); g.Agents() != c.agents || len(g.Links()) != c.links {
			t.Errorf("%s %s: %d agents and %d links", c.kind, c.keys, g.Agents(), len(g.Links()))
		}
	}
	for _, kind := range []string{"ring", "path", "star", "complete", "grid", "erdos-renyi", "geometric", "scale-free"} {
		if g := mustBuild(t, kind, `{"agents":1}`, Setting{}); g.Agents() != 1 || len(g.Links()) != 0 {
			t.Errorf("%s of one: %v", kind, g.Neighbours)
		}
	}
}

func TestRandomGraphsFollowTheSeed(t *testing.T) {
	for _, kind := range []string{"erdos-renyi", "geometric", "regular", "small-world", "scale-free"} {
		draw := func(seed uint64) [][]int {
			return mustBuild(t, kind, `{"agents":60,"probability":0.07}`, Setting{Seed: seed}).Neighbours
		}
		if first := draw(1); !reflect.DeepEqual(first, draw(1)) || reflect.DeepEqual(first, draw(2)) {
			t.Errorf("%s does not follow its seed", kind)
		}
	}
}

func TestErdosRenyiLinksEveryPairEquallyOften(t *testing.T) {
	const draws, p = 4000, 0.3
	counts := map[Link]float64{}
	for seed := range uint64(draws) {
		g, _ := (&ErdosRenyi{Size: Size{Agents: 5}, Probability: p, Trim: Trim{true}}).Build(Setting{Seed: seed})
		for _, link := range g.Links() {
			counts[link]++
		}
	}
	if len(counts) != 10 {
		t.Fatal(counts)
	}
	for _, count := range counts {
		if math.Abs(count-draws*p) > 4*math.Sqrt(draws*p*(1-p)) {
			t.Fatal(counts)
		}
	}
}

func TestRegularGraphsOfEveryDegree(t *testing.T) {
	for agents := 3; agents <= 24; agents++ {
		for degree := 2; degree < agents; degree += 1 + agents%2 {
			g, err := Build(&Regular{Size: Size{Agents: agents}, Degree: degree}, Setting{})
			if err != nil || slices.ContainsFunc(g.Neighbours, func(n []int) bool { return len(n) != degree }) {
				t.Fatalf("%d of degree %d: %v, %v", agents, degree, g, err)
			}
		}
	}
}

func TestGeometricLinksExactlyThePairsInReach(t *testing.T) {
	g := mustBuild(t, "geometric", `{"agents":200,"radius":0.15}`, Setting{})
	for k, p := range g.Positions {
		for l, q := range g.Positions[:k] {
			if g.Hears(k, l) != (math.Hypot(p[0]-q[0], p[1]-q[1]) <= 0.15) {
				t.Fatalf("agents %d and %d", k, l)
			}
		}
	}
}

func TestImpossibleGraphsAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"erdos-renyi", `{"agents":100,"probability":0.01}`, "raise probability to about 0.066, or set largest_component: true"},
		{"erdos-renyi", `{"agents":3,"probability":0}`, "3 components"},
		{"erdos-renyi", `{"agents":1000000,"probability":0.5}`, "the limit is 20000000"},
		{"complete", `{"agents":100000}`, "the limit is"},
		{"ring", `{"agents":9000000000000000000}`, "agents: want from 1 up to the limit"},
		{"grid", `{"rows":4000000000,"columns":4000000000}`, "limit"},
		{"grid", `{"rows":2,"columns":3,"agents":7}`, "do not make 7"},
		{"regular", `{"agents":5,"degree":3}`, "make either number even"},
		{"small-world", `{"agents":4}`, "degree: want an even degree"},
	} {
		if _, err := build(c[0], c[1], Setting{}); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s %s: got %v, want %s", c[0], c[1], err, c[2])
		}
	}
}

func TestComponentsAreThoseThatReachEachOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const n = 7
		var links []Link
		for _, pair := range rapid.SliceOfN(rapid.IntRange(0, n*n-1), 0, 14).Draw(t, "links") {
			links = append(links, Link{From: pair / n, To: pair % n})
		}
		g := New(Numbered(n), links, rapid.Bool().Draw(t, "directed"))
		var reaches [n][n]bool
		for pass := range n * n * n * n {
			via, k, l := pass/n/n%n, pass/n%n, pass%n
			reaches[k][l] = reaches[k][l] || k == l || reaches[k][via] && g.Hears(l, via)
		}
		components := g.Components()
		for _, component := range components {
			for l := range n {
				if k := component[0]; slices.Contains(component, l) != (reaches[k][l] && reaches[l][k]) {
					t.Fatalf("%v has the components %v", g.Neighbours, components)
				}
			}
		}
		if len(slices.Concat(components...)) != n {
			t.Fatal(components)
		}
	})
}

func TestIndexSuggestsTheNearestName(t *testing.T) {
	g := New([]string{"Brest", "Rennes"}, nil, false)
	if k, err := g.Index("Rennes"); k != 1 || err != nil {
		t.Errorf("got %d, %v", k, err)
	}
	if _, err := g.Index("Renes"); err == nil || !strings.Contains(err.Error(), `did you mean "Rennes"`) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLargeGraphs(b *testing.B) {
	for kind, more := range map[string]map[string]any{
		"erdos-renyi": {"probability": 2e-4}, "geometric": {}, "regular": {"degree": 10}, "small-world": {"degree": 10}, "scale-free": {"attach": 5},
	} {
		more["agents"] = 100_000
		keys, _ := json.Marshal(more)
		b.Run(kind, func(b *testing.B) {
			for b.Loop() {
				mustBuild(b, kind, string(keys), Setting{})
			}
		})
	}
}

func TestADisconnectedSequenceIsNotOfferedAKeyThatItLacks(t *testing.T) {
	_, err := build("sequence", `{"file":"s"}`, Setting{Files: testkit.Files{"s": "round,from,to\n1,a,b\n2,c,d\n"}})
	if err == nil || !strings.Contains(err.Error(), "2 components; add links") || strings.Contains(err.Error(), "largest_component") {
		t.Errorf("got %v", err)
	}
}
