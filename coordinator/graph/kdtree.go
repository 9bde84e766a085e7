package graph

import (
	"cmp"
	"math"
	"slices"

	"github.com/psimesh/psimesh/internal/num"
)

// kdTree is a k-d tree. Unlike gonum's it draws no random pivots, and it breaks
// ties by index, so that it gives one answer on a lattice too.
type kdTree struct {
	points [][]float64
	// order holds each subtree as a range, whose middle is its root.
	order []int
}

func newKDTree(points [][]float64) *kdTree {
	t := &kdTree{points: points, order: num.UpTo(len(points))}
	t.split(t.order, 0)
	return t
}

func (t *kdTree) split(order []int, depth int) {
	if len(order) < 2 {
		return
	}
	axis := depth % len(t.points[0])
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(t.points[a][axis], t.points[b][axis]), a-b) })
	t.split(order[:len(order)/2], depth+1)
	t.split(order[len(order)/2+1:], depth+1)
}

// search visits the other points within a squared distance of point k. The
// visit may shrink that reach.
func (t *kdTree) search(order []int, depth, k int, reach *float64, visit func(l int, squared float64)) {
	if len(order) == 0 {
		return
	}
	middle := len(order) / 2
	p, root := t.points[k], t.points[order[middle]]
	squared := 0.0
	for axis := range p {
		squared += float64((p[axis] - root[axis]) * (p[axis] - root[axis]))
	}
	if squared <= *reach && order[middle] != k {
		visit(order[middle], squared)
	}
	near, far, gap := order[:middle], order[middle+1:], p[depth%len(p)]-root[depth%len(p)]
	if gap > 0 {
		near, far = far, near
	}
	t.search(near, depth+1, k, reach, visit)
	if gap*gap <= *reach {
		t.search(far, depth+1, k, reach, visit)
	}
}

// linksWithin links the pairs within a radius. It gives up once it has more than limit.
func (t *kdTree) linksWithin(radius float64, limit int) (links []Link) {
	reach := radius * radius
	for _, k := range t.order {
		t.search(t.order, 0, k, &reach, func(l int, _ float64) {
			if l < k {
				links = append(links, Link{From: l, To: k})
			}
		})
		if len(links) > limit {
			break
		}
	}
	return links
}

// linksToNearest links each point to its count nearest.
func (t *kdTree) linksToNearest(count int) (links []Link) {
	type candidate struct {
		point   int
		squared float64
	}
	nearer := func(a, b candidate) int { return cmp.Or(cmp.Compare(a.squared, b.squared), a.point-b.point) }
	var best []candidate
	for _, k := range t.order {
		reach := math.Inf(1)
		best = best[:0]
		t.search(t.order, 0, k, &reach, func(l int, squared float64) {
			i, _ := slices.BinarySearchFunc(best, candidate{l, squared}, nearer)
			best = slices.Insert(best, i, candidate{l, squared})
			if len(best) < count {
				return
			}
			best = best[:count]
			reach = best[count-1].squared
			if reach == 0 {
				reach = -1 // none can be nearer, however many share this place
			}
		})
		for _, c := range best {
			links = append(links, Link{From: c.point, To: k})
		}
	}
	return links
}
