package passes

import (
	"sync/atomic"
	"testing"
)

func TestEachPartIsDoneOnceInEachPassAndInOrder(t *testing.T) {
	const asked, last = 300, 200
	for _, workers := range []int{1, 2, 3, 16} {
		for _, parts := range []int{1, 2, 7, 64} {
			var done atomic.Int64
			counts := make([]int, parts) // plain, for the race detector
			made := Run(workers, parts, asked, func(part, pass int) bool {
				if before := int(done.Add(1)-1) / parts; before != pass || counts[part] != pass {
					t.Errorf("%d workers, %d parts: pass %d came after %d passes, and %d of its part", workers, parts, pass, before, counts[part])
				}
				counts[part]++
				return pass < last || part != parts/2
			})
			if made != last+1 || int(done.Load()) != made*parts {
				t.Errorf("%d workers, %d parts: %d passes with %d calls, want %d passes", workers, parts, made, done.Load(), last+1)
			}
		}
	}
}
