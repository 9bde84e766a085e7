package result

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/psimesh/psimesh/internal/confine"
)

const (
	renewalPeriod = time.Second
	// leaseTime is how long a writer counts as alive after its last renewal.
	leaseTime = 5 * renewalPeriod
	// leasePoll is how often a lease is looked at, and longer than taking one lasts.
	leasePoll = renewalPeriod / 10
)

var errLeaseLost = errors.New("another process took the lease")

// lease is what a folder's writer leaves in it, for those whom its file lock does not reach.
type lease struct {
	Holder  string    `json:"holder"`
	Domain  string    `json:"lock_domain"`
	Renewed time.Time `json:"renewed"`
}

func readLease(dir string) (l lease, found bool) {
	path := filepath.Join(dir, leaseFile)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return l, false
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return l, false
	}
	err = json.Unmarshal(data, &l)
	return l, err == nil
}

// lockedIn reports whether the holder's file lock, while it lived, would show in a domain.
func (l lease) lockedIn(domain string) bool { return domain != "" && l.Domain == domain }

// isRenewed watches the lease, and so does not trust two machines' clocks to agree.
func (l lease) isRenewed(dir string) bool {
	for range leaseTime / leasePoll {
		time.Sleep(leasePoll)
		if now, found := readLease(dir); !found || !now.Renewed.Equal(l.Renewed) {
			return true
		}
	}
	return false
}

// write overwrites in place, which a full disk allows. It closes the file, which sends it to a file server.
func (l lease) write(dir string) error {
	const size = 256
	data, _ := json.Marshal(l) // strings and a time
	for len(data) < size {
		data = append(data, ' ')
	}
	file, err := confine.OpenFile(filepath.Join(dir, leaseFile), os.O_WRONLY)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// heldLease is renewed until it is ended.
type heldLease struct {
	dir      string
	stop     context.CancelFunc
	renewing sync.WaitGroup
}

func takeLease(dir, domain string) (*heldLease, error) {
	held := &heldLease{dir: dir}
	mine := lease{Holder: rand.Text(), Domain: domain, Renewed: time.Now()}
	// One that was left behind may be a hard link into a copy of the folder.
	if err := errors.Join(held.remove(), mine.write(dir)); err != nil {
		return nil, err
	}
	if domain == "" {
		// No lock stops two from coming this far at once. The one who wrote last goes on.
		time.Sleep(leasePoll)
		if now, _ := readLease(dir); now.Holder != mine.Holder {
			return nil, errLeaseLost
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	held.stop = stop
	held.renewing.Go(func() {
		for tick := time.Tick(renewalPeriod); ; {
			select {
			case <-tick:
				mine.Renewed = time.Now()
				_ = mine.write(dir) // a disk that fails fails the run too
			case <-ctx.Done():
				return
			}
		}
	})
	return held, nil
}

func (h *heldLease) end() error {
	h.stop()
	h.renewing.Wait()
	return h.remove()
}

func (h *heldLease) remove() error {
	if err := os.Remove(filepath.Join(h.dir, leaseFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
