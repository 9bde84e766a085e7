package weights

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/psimesh/psimesh/coordinator/weights/design"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/linalg"
)

// solutions spares the cases of a run, and a fault that comes again, a second
// solve. A solution depends on its key alone, so no result depends on what is here.
var solutions = &cache{maxBytes: 64 << 20}

// cache keeps the solutions that were used last. They are shared, and must not be changed.
type cache struct {
	maxBytes int

	mu      sync.Mutex
	entries []cached // the latest last
	bytes   int
}

type cached struct {
	key      [sha256.Size]byte
	solution *design.Solution
	bytes    int
}

// entryBytes is charged for each entry, which also bounds their number.
const entryBytes = 16 << 10

func (c *cache) solve(ctx context.Context, p design.Problem, goal design.Goal, progress func(gap float64)) (*design.Solution, error) {
	key := sha256.Sum256(append(fmt.Append(nil, goal, p.Directed, p.Neighbours), kernel.Bytes(linalg.Data(p.Basis))...))
	if solution := c.find(key); solution != nil {
		return solution, nil
	}
	solution, err := design.Solve(ctx, p, goal, progress)
	if err == nil {
		c.keep(cached{key: key, solution: solution, bytes: entryBytes + solution.Bytes()})
	}
	return solution, err
}

func (c *cache) find(key [sha256.Size]byte) *design.Solution {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := slices.IndexFunc(c.entries, func(e cached) bool { return e.key == key })
	if at < 0 {
		return nil
	}
	found := c.entries[at]
	c.entries = append(slices.Delete(c.entries, at, at+1), found)
	return found.solution
}

func (c *cache) keep(e cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = append(c.entries, e)
	c.bytes += e.bytes
	for c.bytes > c.maxBytes {
		c.bytes -= c.entries[0].bytes
		c.entries = slices.Delete(c.entries, 0, 1)
	}
}
