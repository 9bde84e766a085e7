package schedule

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto"
)

// Repairs are kept up to these sizes. Under churn or time-varying links nearly every round has its own.
const (
	maxStoredBytes         = 256 << 20
	maxStoredRestlessBytes = 16 << 20
)

// repairStore keeps the repairs that take linear algebra. They are slow to make,
// and another CPU would round them otherwise.
type repairStore struct {
	mu    sync.Mutex
	known map[uint64]repair
	bytes int
	save  func(proto.Repair) error // or nil
}

// KeepRepairs gives the schedule the repairs that a run has made, and has it call save for each new one.
func (s *Schedule) KeepRepairs(made []proto.Repair, save func(proto.Repair) error) error {
	store := s.repairs
	store.save = save
	unsaved := maps.Clone(store.known) // which a forecast has made
	for _, r := range made {
		store.add(r.Outage, repair{r.Rows, r.Message})
		delete(unsaved, r.Outage)
	}
	for _, outage := range slices.Sorted(maps.Keys(unsaved)) {
		if err := save(proto.Repair{Outage: outage, Rows: unsaved[outage].rows, Message: unsaved[outage].message}); err != nil {
			return err
		}
	}
	return nil
}

func (store *repairStore) add(outage uint64, r repair) {
	if store.known == nil {
		store.known = map[uint64]repair{}
	}
	store.known[outage] = r
	for _, row := range r.rows {
		store.bytes += 32 + 8*len(row.Values)
	}
}

// cachedRepair returns the repair that was made for this outage before, or else makes it.
func (s *Schedule) cachedRepair(ctx context.Context, solve func(context.Context) (repair, error)) (repair, error) {
	store, outage := s.repairs, s.outage.hash()
	store.mu.Lock()
	r, known := store.known[outage]
	store.mu.Unlock()
	if known {
		return r, nil
	}
	r, err := solve(ctx)
	if err != nil {
		return r, err
	}

	store.mu.Lock()
	defer store.mu.Unlock()
	if first, known := store.known[outage]; known {
		return first, nil // Precompute was quicker
	}
	if store.bytes > maxStoredBytes || s.outage.restless && store.bytes > maxStoredRestlessBytes {
		return r, nil
	}
	store.add(outage, r)
	if store.save == nil {
		return r, nil
	}
	return r, store.save(proto.Repair{Outage: outage, Rows: r.rows, Message: r.message})
}

// hash covers all of an outage that a repair depends on.
func (o outage) hash() uint64 {
	data := []byte{byte(num.Bit[int](o.restless)), byte(num.Bit[int](o.varying))}
	for k := range max(len(o.down), len(o.unheard)) {
		data = append(data, byte(num.Bit[int](valueAt(o.down, k))))
		data = binary.AppendUvarint(data, uint64(len(valueAt(o.unheard, k))))
		for _, l := range valueAt(o.unheard, k) {
			data = binary.AppendUvarint(data, uint64(l))
		}
	}
	return xxh3.Hash(data)
}
