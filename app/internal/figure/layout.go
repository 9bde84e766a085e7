package figure

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/psimesh/psimesh/coordinator/graph"
)

// layOut places the agents: where the graph says, or else so that distances follow hops.
func layOut(g *graph.Graph, links []graph.Link) []r2.Vec {
	points := circle(g.Agents())
	if g.Positions == nil || len(g.Positions[0]) < 2 {
		minimiseStress(points, hops(graph.New(g.Names, links, false)))
		return points
	}
	for k, p := range g.Positions {
		points[k] = r2.Vec{X: p[0], Y: p[1]}
	}
	return points
}

// circle goes clockwise from the top.
func circle(n int) []r2.Vec {
	points := make([]r2.Vec, n)
	for k := range points {
		points[k].X, points[k].Y = math.Sincos(2 * math.Pi * float64(k) / float64(n))
	}
	return points
}

type distance struct {
	a, b int
	hops float64
}

// hops lists the distance of each pair that is connected.
func hops(g *graph.Graph) (pairs []distance) {
	for a := range g.Neighbours {
		depth := make([]int, g.Agents())
		depth[a] = 1
		for queue := []int{a}; len(queue) > 0; queue = queue[1:] {
			for _, b := range g.Neighbours[queue[0]] {
				if depth[b] > 0 {
					continue
				}
				depth[b] = depth[queue[0]] + 1
				queue = append(queue, b)
				if a < b {
					pairs = append(pairs, distance{a, b, float64(depth[b] - 1)})
				}
			}
		}
	}
	return pairs
}

// minimiseStress lowers the stress Σ (‖x_a − x_b‖ − d)²/d² pair by pair, with a step that falls geometrically.
func minimiseStress(points []r2.Vec, pairs []distance) {
	const passes, lastStep = 25, 0.02
	order, step := rand.New(rand.NewPCG(1, 1)), 1.0
	for _, pair := range pairs {
		step = max(step, pair.hops*pair.hops)
	}
	order.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	decay := math.Pow(lastStep/step, 1.0/(passes-1))
	for range passes {
		for _, pair := range pairs {
			apart := r2.Sub(points[pair.a], points[pair.b])
			length := max(math.Sqrt(r2.Norm2(apart)), 1e-9)
			move := r2.Scale(min(step/(pair.hops*pair.hops), 1)*(length-pair.hops)/(2*length), apart)
			points[pair.a] = r2.Sub(points[pair.a], move)
			points[pair.b] = r2.Add(points[pair.b], move)
		}
		step *= decay
	}
}

// separate nudges points apart until few are closer than gap, so that each can be read and clicked.
func separate(points []r2.Vec, gap float64) {
	const passes = 6
	directions := circle(len(points))
	for range passes {
		for a := range points {
			for b := range a {
				apart := r2.Sub(points[a], points[b])
				if apart == (r2.Vec{}) {
					apart = r2.Scale(1e-3, directions[a])
				}
				if r2.Norm2(apart) < gap*gap {
					move := r2.Scale((gap/r2.Norm(apart)-1)/2, apart)
					points[a], points[b] = r2.Add(points[a], move), r2.Sub(points[b], move)
				}
			}
		}
	}
}

// fit moves points into a box of the given size at the origin. It stretches them by at most a half.
func fit(points []r2.Vec, size r2.Vec) {
	low, high := points[0], points[0]
	for _, p := range points {
		low = r2.Vec{X: min(low.X, p.X), Y: min(low.Y, p.Y)}
		high = r2.Vec{X: max(high.X, p.X), Y: max(high.Y, p.Y)}
	}
	middle := r2.Scale(0.5, r2.Add(low, high))
	x, y := size.X/max(high.X-low.X, 1e-100), size.Y/max(high.Y-low.Y, 1e-100)
	x, y = min(x, 1.5*y), min(y, 1.5*x)
	for k, p := range points {
		points[k] = r2.Vec{X: size.X/2 + x*(p.X-middle.X), Y: size.Y/2 + y*(p.Y-middle.Y)}
	}
}
