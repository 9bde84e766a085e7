// Package fault holds what can go wrong in a run, one file for each kind.
//
// A kind is a struct that embeds [Window], and one line in [Kinds] or, in your own
// binary, in psimesh.Extensions. Its fields are its scenario keys. It says what it
// does by the interfaces that it implements:
//
//   - a [Passer] loses, delays or alters frames as they reach a receiver
//   - a [Distorter] changes what an agent sends
//   - a [Forger] fits a lie to each agent that hears it
//   - a [Staller] makes an agent sit out rounds
//   - a [Drifter] moves the target
//   - an [Outage] takes agents or links away, and the weights are repaired for it
//   - a [LinkShaper] or an [AgentShaper] changes how long frames or gradients take
//   - a [Script] stands for other faults, each for a while
//
// All agents share the struct and run at the same time, so only read it, and draw
// randomness only from the [Key] that is passed in. Checkpoints, live faults,
// counts in the summary and replay then need no more code.
package fault

import (
	"fmt"
	"time"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/random"
	"github.com/psimesh/psimesh/proto/section"
)

// Kinds lists the faults.
var Kinds = WithDefaults(section.Table[Fault]{
	{Name: "loss", Doc: "links lose frames, one by one or in bursts", New: func() Fault { return &Loss{InBurst: 1} }},
	{Name: "delay", Doc: "links deliver frames some rounds late", New: func() Fault { return &Delay{} }},
	{Name: "noise", Doc: "links add Gaussian noise", New: func() Fault { return &Noise{} }},
	{Name: "cut", Doc: "links carry nothing", New: func() Fault { return &Cut{} }},
	{Name: "partition", Doc: "the network splits, both ways or one, and heals when the fault ends", New: func() Fault { return &Partition{} }},
	{Name: "time-varying", Doc: "links come and go, at random or in turns", New: func() Fault { return &TimeVarying{Every: 1} }},
	{Name: "crash", Doc: "agents stop, and come back when the fault ends", New: func() Fault { return &Crash{Return: Return{StateKeep}} }},
	{Name: "join", Doc: "agents are absent until from_round", New: func() Fault { return &Join{} }},
	{Name: "churn", Doc: "agents leave and come back at random", New: func() Fault { return &Churn{Return: Return{StateKeep}, Downtime: 20} }},
	{Name: "straggler", Doc: "agents take part in only some rounds", New: func() Fault { return &Straggler{Every: 4} }},
	{Name: "byzantine", Doc: "agents send false values", New: func() Fault { return &Byzantine{Attack: AttackSignFlip, Scale: 1} }},
	{Name: "privacy", Doc: "agents add noise to what they send", New: func() Fault { return &Privacy{Distribution: Gaussian} }},
	{Name: "drift", Doc: "the target jumps or wanders", New: func() Fault { return &Drift{} }},
	{Name: "latency", Doc: "frames travel longer, in a run that keeps time", New: func() Fault { return &Latency{} }},
	{Name: "bandwidth", Doc: "links carry less, in a run that keeps time", New: func() Fault { return &Bandwidth{} }},
	{Name: "access", Doc: "agents' uplinks and downlinks carry less, in a run that keeps time", New: func() Fault { return &Access{} }},
	{Name: "compute", Doc: "agents compute more slowly, in a run that keeps time", New: func() Fault { return &Compute{} }},
	{Name: "trace", Doc: "a table of outages or link conditions over time", New: func() Fault { return &Trace{Return: Return{StateKeep}} }},
})

// Fault is one entry of a scenario's faults. Its struct embeds [Window], and
// [LinkScope] or [AgentScope] if it can be narrowed.
type Fault interface {
	// Disturbs says what the fault does as a strategy sees it, or returns 0 if no
	// strategy's invariant is at risk.
	Disturbs() learn.Disturbance

	// The embedded Window has the other methods.

	Common() *Window
	// Span returns the first and last round in which the fault acts.
	Span() (from, to int)
	// End makes sure that the fault, which has yet to end, does not act after round.
	End(round int)
}

// Describer says for the log what a fault does, and how much, in words that need no manual.
type Describer interface {
	Describe() string
}

// Passer acts on frames as they reach a receiver, independently in each trial.
// If it has an AgentScope, it acts on the frames of those agents.
type Passer interface {
	Pass(*Frame)
}

// Distorter changes what an agent sends. The agent itself keeps the true values.
type Distorter interface {
	// Distort reports whether it changed v. The key is the agent's and the round's.
	Distort(s *learn.Step, key Key, v learn.Mat) bool
}

// Staller makes an agent sit out rounds: it neither adapts, sends nor combines.
type Staller interface {
	// Stalls takes the key of the agent alone, which is the same in every round.
	Stalls(key Key, round int) bool
}

// Drifter moves the target.
type Drifter interface {
	// Distance returns how far the target moves before round, as a root mean
	// square over agents.
	Distance(round int) float64
}

// Lagger is a fault under which agents combine old estimates.
type Lagger interface {
	// Lag returns the age, in rounds, that signed weights must be damped for.
	Lag() float64
}

// Delayer is a Passer that holds frames back, which takes memory.
type Delayer interface {
	// Longest returns the most rounds that a frame can be late.
	Longest() float64
}

// Timed is a fault with keys in real units.
type Timed interface {
	// Clock turns them into rounds, before the fault goes to the agents. The pace
	// and the deadline are 0 where the scenario has none.
	Clock(pace, deadline time.Duration) error
}

// Outage takes agents or links away, in all trials alike.
type Outage interface {
	Timeline(Network) (Timeline, error)
}

// Script is a fault that is made of others.
type Script interface {
	Episodes(section.Files) ([]Episode, error)
}

// Episode is one fault of a Script, for a while.
type Episode struct {
	Fault section.Choice[Fault]
	// Start and End count from the script's own start, all in rounds or all in time. End is nil for no end.
	Start Length
	End   *Length
	// Blame places an error at the line that the episode came from.
	Blame func(error) error
}

// Restless is an Outage that changes too often for the weights to be designed
// afresh each time, and whose agents still count towards the optimum.
type Restless interface {
	Restless()
}

// Timeline returns what is absent in a round of the fault's span, and the next
// round in which that may differ. It is quickest when rounds are asked in order.
type Timeline func(round int) (absent Absence, next int)

// Absence lists agents that are down and links that are cut. It is read-only.
type Absence struct {
	Agents []int
	Links  []Link
}

// Link is one direction of a link.
type Link struct{ From, To int }

// Network is what an Outage may know.
type Network struct {
	Key        Key
	Neighbours [][]int
	Find       func(section.Name) (int, error)
	// Scope is what the fault's AgentScope or LinkScope chose.
	Scope Absence
}

// Key names an endless sequence of random numbers, which follows from the seed and
// the fault's name. Its methods Uniforms and Normals fill a slice with the first of
// them, Rand returns a generator, and At(a, b, round) a key for one place and round.
type Key = random.Key

// KeyOf returns the key from which the fault of that name draws.
func KeyOf(seed uint64, name string) Key { return random.NewKey(seed, "fault."+name) }

// uniform returns the first uniform number of a key.
func uniform(key Key) float64 {
	var u [1]float64
	key.Uniforms(u[:])
	return u[0]
}

func percent(share float64) string { return fmt.Sprintf("%.6g%%", 100*share) }
