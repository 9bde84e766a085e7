package report

import (
	"fmt"
	"time"

	"github.com/psimesh/psimesh/coordinator"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/internal/num"
)

// Progress is how far a run has come.
type Progress struct {
	Round           int     `json:"round"`
	Rounds          int     `json:"rounds,omitempty"` // 0: until stopped
	RoundsPerSecond float64 `json:"rounds_per_second"`
	// SecondsLeft is left out while it cannot be told.
	SecondsLeft float64  `json:"eta_seconds,omitempty"`
	MSD         *float64 `json:"msd_db,omitempty"`
	Paused      bool     `json:"paused"`
}

// ProgressOf reads a snapshot. A run without an optimum has no error to show.
func ProgressOf(s *coordinator.Snapshot, hasOptimum bool) Progress {
	p := Progress{Round: s.Round, Rounds: s.Rounds, RoundsPerSecond: s.RoundsPerSecond, Paused: s.Paused}
	if s.Paused {
		p.RoundsPerSecond = 0
	}
	if p.Rounds > 0 && p.RoundsPerSecond > 0 {
		p.SecondsLeft = float64(p.Rounds-p.Round) / p.RoundsPerSecond
	}
	if n := len(s.Curve); n > 0 && hasOptimum {
		if db := curve.Decibels(s.Curve[n-1].MSD); num.Finite(db) {
			p.MSD = &db
		}
	}
	return p
}

func (p Progress) String() string {
	const week = 7 * 24 * 3600
	text := "round " + Number(p.Round)
	if p.Rounds > 0 {
		text += " of " + Number(p.Rounds)
	}
	if p.MSD != nil {
		text += fmt.Sprintf(", %.1f dB", *p.MSD)
	}
	if p.Paused {
		return text + ", paused"
	}
	if p.RoundsPerSecond > 0 {
		text += ", " + Speed(p.RoundsPerSecond)
	}
	if p.SecondsLeft > week {
		text += ", ETA over a week"
	} else if p.SecondsLeft > 0 {
		text += fmt.Sprintf(", ETA %v", time.Duration(p.SecondsLeft+1)*time.Second)
	}
	return text
}
