package kernel

import (
	"fmt"
	"testing"

	"github.com/psimesh/psimesh/internal/kernel/kerneltest"
)

func bench(b *testing.B, name string, call func()) {
	b.Run(name, func(b *testing.B) {
		kerneltest.EachSet(b, &instructions, func(b *testing.B) {
			for b.Loop() {
				call()
			}
		})
	})
}

// aligned returns vectors as the allocator places them.
func aligned(count, n int) [][]float64 {
	vectors := ordinary().vectors(count, n)
	for i, v := range vectors {
		vectors[i] = append([]float64(nil), v...)
	}
	return vectors
}

func BenchmarkAddScaled(b *testing.B) {
	for _, n := range []int{5, 1000} {
		v := aligned(3, n)
		bench(b, fmt.Sprint(n), func() { AddScaled(v[0], v[1], 0.5, v[2]) })
	}
}

// As in a round, each call mixes other vectors, which lie at any alignment.
func BenchmarkMix(b *testing.B) {
	for _, c := range []struct{ agents, inputs, n int }{{50, 17, 5}, {50, 17, 1000}, {1000, 17, 1000}, {100, 80, 200}} {
		s := ordinary()
		all, out, weights := s.vectors(c.agents, c.n), make([]float64, c.n), s.vector(c.inputs)
		inboxes := make([][][]float64, c.agents)
		for k := range inboxes {
			for _, l := range s.Perm(c.agents)[:c.inputs] {
				inboxes[k] = append(inboxes[k], all[l])
			}
		}
		k := 0
		bench(b, fmt.Sprintf("%dof%dx%d", c.inputs, c.agents, c.n), func() {
			Mix(out, weights, inboxes[k])
			if k++; k == c.agents {
				k = 0
			}
		})
	}
}

func BenchmarkRegress(b *testing.B) {
	for _, lanes := range []int{1, 3, 200} {
		v, noise, target := aligned(3, 5*lanes), ordinary().vector(lanes), ordinary().vector(5)
		bench(b, fmt.Sprint("5x", lanes), func() { Regress(v[0], v[1], v[2], noise, target, 1.1, 0.3) })
	}
}

func BenchmarkAddSquaredDistances(b *testing.B) {
	for _, lanes := range []int{1, 3, 200} {
		var sums [Groups]float64
		w, point := aligned(1, 5*lanes)[0], ordinary().vector(5)
		bench(b, fmt.Sprint("5x", lanes), func() { AddSquaredDistances(&sums, w, point, lanes) })
	}
}

func BenchmarkAddProducts(b *testing.B) {
	for _, c := range []struct{ count, n int }{{20, 1}, {20, 200}, {20, 1000}, {60, 200}, {60, 1000}} {
		x, y, out := aligned(c.count, c.n), aligned(c.count, c.n), make([]float64, c.count*c.count)
		name := fmt.Sprintf("%dx%dx%d", c.count, c.count, c.n)
		bench(b, name, func() { AddProducts(out, x, y) })
		bench(b, name+"symmetric", func() { AddProducts(out, x, x) })
	}
}
