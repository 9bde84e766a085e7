package main

import (
	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/agent/learn"
)

// Jam is a jammer that silences links in one round of every few.
type Jam struct {
	fault.Window
	fault.LinkScope
	Every int `json:"every" min:"1" doc:"it strikes in the rounds that this divides"`
}

// Disturbs says that agents are left with old estimates.
func (*Jam) Disturbs() learn.Disturbance { return learn.Staleness }

// Pass acts on one frame on one link.
func (j *Jam) Pass(frame *fault.Frame) {
	if frame.Round%j.Every != 0 {
		return
	}
	for trial := range frame.Values.Lanes {
		frame.Lose(trial)
	}
}
