// Package alarm wakes the I/O loop round a state machine when the machine is next due.
package alarm

import (
	"math"
	"time"
)

// Alarm delivers on C at the time that was last set.
type Alarm struct {
	*time.Timer
	at time.Time
}

// New returns one that is not set.
func New() *Alarm { return &Alarm{Timer: time.NewTimer(math.MaxInt64)} }

// Set takes what a machine's Advance returns, and passes the error on. A zero
// time means never. The same time again costs nothing, so a machine that has been
// woken must ask for a later one.
func (a *Alarm) Set(at time.Time, err error) error {
	switch {
	case at.Equal(a.at):
	case at.IsZero():
		a.Stop()
	default:
		a.Reset(time.Until(at))
	}
	a.at = at
	return err
}
