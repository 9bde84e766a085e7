package cli

import (
	"context"
	"time"

	"github.com/psimesh/psimesh/app/internal/compare"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/app/internal/report"
)

// liveStatus asks the run. Meanwhile it watches the run's folder, where a
// coordinator that has lost its broker leaves the answer.
func (f *attachFlags) liveStatus(ctx context.Context) (*report.Status, error) {
	if f.remote() {
		return f.askStatus(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var status *report.Status
	answered := make(chan error, 1)
	go func() {
		var err error
		status, err = f.askStatus(ctx)
		answered <- err
	}()
	// The coordinator takes a moment to notice what this command may have found at once.
	const looksAfterFailure = 8
	var failure error
	for looks := 0; looks < looksAfterFailure; {
		if left := launch.ReadCutOffStatus(compare.Current(f.dir)); left != nil {
			return left, nil
		}
		select {
		case failure = <-answered:
			if failure == nil {
				return status, nil
			}
		case <-time.After(100 * time.Millisecond):
		}
		if failure != nil {
			looks++
		}
	}
	return nil, failure
}

func (f *attachFlags) askStatus(ctx context.Context) (*report.Status, error) {
	remote, err := f.attach()
	if err != nil {
		return nil, err
	}
	defer remote.Bus.Close()
	return launch.Call[*report.Status](ctx, remote, launch.Status, struct{}{})
}
