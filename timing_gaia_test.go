package psimesh_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/proto/section"
)

// The figures are those of Marfoq et al. for their 11 data centres.
func TestRoundTimesOnGaia(t *testing.T) {
	path := testkit.Shared(t, "data/graphs/gaia.gml")
	gaia, err := (&graph.File{File: section.File(path), Weight: "distance"}).Read(scenario.Disk{})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		links    []graph.Link
		directed bool
		millis   float64
	}{{spanningTree(gaia), false, 138.1}, {shortestTour(gaia), true, 118.1}} {
		text := "source,target\n"
		for _, link := range c.links {
			text += gaia.Names[link.From] + "," + gaia.Names[link.To] + "\n"
		}
		edges := filepath.Join(t.TempDir(), "overlay.csv")
		if err := os.WriteFile(edges, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		text = fmt.Sprintf(`{graph: {file: %q, directed: %t}, weights: uniform, rounds: 440, network: {
			latency: {file: %q, default: 4ms, per_km: 8.5us}, compute: 25.4ms, frame_bytes: 5620215,
			bandwidth: 1Gbit/s, uplink: 10Gbit/s, downlink: 10Gbit/s}}`, edges, c.directed, path)
		predicted := predictRound(t, text)
		t.Logf("it is bound by %+v", predicted.Bounds)
		for how, got := range map[string]float64{"measured": roundMillis(runInMemory(t, text)), "predicted": 1000 * predicted.Seconds} {
			t.Logf("a round takes %.2f ms, %s", got, how)
			if math.Abs(got/c.millis-1) > 0.01 {
				t.Errorf("a round takes %.1f ms, %s, want %g", got, how, c.millis)
			}
		}
	}
}

func spanningTree(g *graph.Graph) (links []graph.Link) {
	for inTree := map[int]bool{0: true}; len(inTree) < g.Agents(); {
		best, shortest := graph.Link{}, math.Inf(1)
		for from := range inTree {
			for to := range g.Agents() {
				if !inTree[to] && g.Weight(to, from) < shortest {
					best, shortest = graph.Link{From: from, To: to}, g.Weight(to, from)
				}
			}
		}
		links = append(links, best)
		inTree[best.To] = true
	}
	return links
}

func shortestTour(g *graph.Graph) (best []graph.Link) {
	shortest := math.Inf(1)
	var extend func(links []graph.Link, at, visited int, length float64)
	extend = func(links []graph.Link, at, visited int, length float64) {
		for to := range g.Agents() {
			closes, further := to == 0 && len(links) == g.Agents()-1, length+g.Weight(to, at)
			switch {
			case further >= shortest:
			case closes:
				best, shortest = append(append(best[:0], links...), graph.Link{From: at, To: 0}), further
			case visited&(1<<to) == 0:
				extend(append(links, graph.Link{From: at, To: to}), to, visited|1<<to, further)
			}
		}
	}
	extend(nil, 0, 1, 0)
	return best
}
