package exec

import (
	"testing"
	"testing/synctest"
	"time"
)

func asks(agent, round int) []*job {
	return []*job{{moment: moment{Op: "gradient", Round: round}, agent: agent, arrays: []array{{shape: []int{1}}}}}
}

func TestABatchWaitsForAgentsThatLagButNotForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue()
		// Agent 0 asks at once, and the given ones after it, each just in time.
		round := func(round int, others ...int) (size int, waited time.Duration) {
			go func() {
				for _, agent := range others {
					time.Sleep(patience - 1)
					q.arrivals <- asks(agent, round)
				}
			}()
			began := time.Now()
			q.add(asks(0, round))
			return len(q.next()), time.Since(began)
		}
		q.add(asks(1, 1))
		q.add(asks(2, 1))
		if size, waited := round(1); size != 3 || waited != 0 {
			t.Errorf("with all there, a batch of %d left after %v", size, waited)
		}
		if size, waited := round(2, 2, 1); size != 3 || waited != 2*(patience-1) {
			t.Errorf("with two that lag, a batch of %d left after %v", size, waited)
		}
		if size, waited := round(3, 1); size != 2 || waited != 2*patience-1 {
			t.Errorf("with one gone, a batch of %d left after %v", size, waited)
		}
		time.Sleep(backoff)
		if size, waited := round(4, 1); size != 2 || waited != patience-1 {
			t.Errorf("with one long gone, a batch of %d left after %v", size, waited)
		}
		round(5)
		q.add(asks(1, 5))
		q.next()
		if _, waited := round(6); waited != 0 {
			t.Errorf("just after waiting in vain, a batch waited %v more", waited)
		}
	})
}
