// Package format1 migrates the plans and journals of format 1, which are
// encoding/gob. Gob matches fields by name, so the types here must never change.
package format1

import (
	"bytes"
	"encoding/gob"
	"encoding/json"

	"github.com/psimesh/psimesh/proto/internal/schema"
)

type run struct {
	Name    string
	Program struct {
		Seed                                uint64
		Trials                              int64
		Task, Strategy, Compression         packed
		Faults                              []fault
		OwnForMissing, DampStale, Deadlines bool
	}
	Agents []struct {
		Index int64
		Shard struct {
			Dim            int64
			Values, Target []float64
		}
		Neighbours, NeighbourDims, Listeners []int64
		Row                                  row
		Optimum                              []float64
		Tapped                               bool
	}
	Names    []string
	Observer *observer
	Scale    float64
}

// observer has the tags of today's JSON. What an observer may assume is planned afresh.
type observer struct {
	Agents    []int    `json:"agents"`
	Names     []string `json:"names"`
	Dims      []int    `json:"dims"`
	Trials    int      `json:"trials"`
	Taps      string   `json:"taps"`
	Estimator string   `json:"estimator"`
	FromRound int      `json:"from_round"`
	Level     float64  `json:"level"`
	Window    int      `json:"window"`
	Record    bool     `json:"record"`
}

type packed struct {
	Kind        string
	JSON, Cargo []byte
}

type row struct {
	Blocks bool
	Values []float64
}

type fault struct {
	Index       int64
	Name        string
	Section     packed
	From, To    int64
	Self, Links bool
	Targets     []struct {
		Agent   int64
		Self    bool
		Senders []int64
		Basis   [][]float64
	}
}

type segment struct {
	Batches []struct {
		Journal struct {
			Incarnation uint32
			Entries     []entry
			Stopped     bool
		}
		Host, First, End, Measured int64
		Beginning                  *struct {
			Faults []fault
			States [][]byte
		}
	}
	Measured int64
}

type entry struct {
	Round, Skipped, Missed int64
	Absent                 []int64
	Changes                []struct {
		Agent, Restart             int64
		Row                        row
		Optimum                    []float64
		Lag                        float64
		Down, Unmeasured, Repaired bool
		Unheard                    []int64
		Faults                     []fault
	}
	Borrowed []struct {
		Agent       int64
		Incarnation uint32
		Payload     []byte
	}
}

// Plan migrates the contents of plan/plan.bin.
func Plan(data []byte) (*schema.Plan, error) {
	var old run
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&old); err != nil {
		return nil, err
	}
	program := old.Program
	p := &schema.Plan{Name: []byte(old.Name), Scale: old.Scale, Program: &schema.Program{
		Seed: program.Seed, Agents: int64(len(old.Agents)), Trials: program.Trials,
		Task: program.Task.migrated(), Strategy: program.Strategy.migrated(), Compression: program.Compression.migrated(),
		Faults: migrateFaults(program.Faults), OwnForMissing: program.OwnForMissing, DampStale: program.DampStale, Deadlines: program.Deadlines,
	}}
	for _, a := range old.Agents {
		p.Agents = append(p.Agents, &schema.Agent{
			Index: a.Index, Dim: a.Shard.Dim, Data: a.Shard.Values, Target: a.Shard.Target, Neighbours: a.Neighbours,
			NeighbourDims: a.NeighbourDims, Listeners: a.Listeners, Row: a.Row.migrated(), Optimum: a.Optimum, Tapped: a.Tapped,
		})
	}
	for _, name := range old.Names {
		p.Names = append(p.Names, []byte(name))
	}
	var err error
	if old.Observer != nil {
		p.ObserverJson, err = json.Marshal(old.Observer)
	}
	return p, err
}

// Segment migrates one record of journal.bin.
func Segment(data []byte) (*schema.Segment, error) {
	var old segment
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&old); err != nil {
		return nil, err
	}
	s := &schema.Segment{Measured: old.Measured}
	for _, b := range old.Batches {
		batch := &schema.Batch{
			Journal: &schema.Journal{Incarnation: b.Journal.Incarnation, Stopped: b.Journal.Stopped},
			Host:    b.Host, First: b.First, End: b.End, Measured: b.Measured,
		}
		for _, e := range b.Journal.Entries {
			batch.Journal.Entries = append(batch.Journal.Entries, e.migrated())
		}
		if b.Beginning != nil {
			batch.Beginning = &schema.Beginning{Faults: migrateFaults(b.Beginning.Faults), States: migrateStates(b.Beginning.States)}
		}
		s.Batches = append(s.Batches, batch)
	}
	return s, nil
}

// migrateStates gives each agent's state the version that it lacks.
func migrateStates(states [][]byte) [][]byte {
	for i, state := range states {
		if len(state) > 0 {
			states[i] = append([]byte{1}, state...)
		}
	}
	return states
}

func (e entry) migrated() *schema.Entry {
	m := &schema.Entry{Round: e.Round, Skipped: e.Skipped, Missed: e.Missed, Absent: e.Absent}
	for _, c := range e.Changes {
		m.Changes = append(m.Changes, &schema.Change{
			Agent: c.Agent, Row: c.Row.migrated(), Optimum: c.Optimum, Lag: c.Lag, Down: c.Down, Unmeasured: c.Unmeasured,
			Restart: c.Restart, Unheard: c.Unheard, Repaired: c.Repaired, Faults: migrateFaults(c.Faults),
		})
	}
	for _, f := range e.Borrowed {
		m.Remote = append(m.Remote, &schema.RemoteFrame{Agent: f.Agent, Incarnation: f.Incarnation, Payload: f.Payload})
	}
	return m
}

func migrateFaults(old []fault) (faults []*schema.Fault) {
	for _, f := range old {
		m := &schema.Fault{Index: f.Index, Name: f.Name, Section: f.Section.migrated(), From: f.From, To: f.To, Self: f.Self, Links: f.Links}
		for _, t := range f.Targets {
			target := &schema.Target{Agent: t.Agent, Self: t.Self, Senders: t.Senders}
			for _, values := range t.Basis {
				target.Basis = append(target.Basis, &schema.Vector{Values: values})
			}
			m.Targets = append(m.Targets, target)
		}
		faults = append(faults, m)
	}
	return faults
}

func (p packed) migrated() *schema.Section {
	return &schema.Section{Kind: p.Kind, Json: p.JSON, Cargo: p.Cargo}
}

func (r row) migrated() *schema.Row { return &schema.Row{Blocks: r.Blocks, Values: r.Values} }
