package proto

import (
	"encoding/json"

	protobuf "google.golang.org/protobuf/proto"

	"github.com/psimesh/psimesh/proto/internal/format1"
	"github.com/psimesh/psimesh/proto/internal/schema"
	"github.com/psimesh/psimesh/proto/plan"
	"github.com/psimesh/psimesh/proto/section"
)

// EncodePlan returns a plan as a run folder stores it.
func EncodePlan(p *plan.Run) []byte {
	return marshal(&schema.Plan{
		Name: bytesOf(p.Name), Program: encodeProgram(p.Program), Agents: each(p.Agents, encodeAgent), Names: each(p.Names, bytesOf),
		ObserverJson: encodeObserver(p.Observer), Scale: p.Scale, Basis: p.Basis, Notes: each(p.Notes, bytesOf),
	})
}

// DecodePlan reads a plan of any released format.
func DecodePlan(r Record) (*plan.Run, error) {
	m := &schema.Plan{}
	var err error
	if r.Format == 1 {
		m, err = format1.Plan(r.Data)
	} else {
		err = protobuf.Unmarshal(r.Data, m)
	}
	if err != nil {
		return nil, err
	}
	p := &plan.Run{
		Name: stringOf(m.Name), Program: decodeProgram(m.Program), Agents: each(m.Agents, decodeAgent), Names: each(m.Names, stringOf),
		Scale: m.Scale, Basis: m.Basis, Notes: each(m.Notes, stringOf),
	}
	p.Observer, err = decodeObserver(m.ObserverJson)
	return p, err
}

func encodeObserver(o *plan.Observer) []byte {
	if o == nil {
		return nil
	}
	data, _ := json.Marshal(o) // plain data, whose numbers are finite
	return data
}

func decodeObserver(data []byte) (*plan.Observer, error) {
	if len(data) == 0 {
		return nil, nil
	}
	o := &plan.Observer{}
	return o, json.Unmarshal(data, o)
}

func encodeProgram(p plan.Program) *schema.Program {
	return &schema.Program{
		Seed: p.Seed, Agents: int64(p.Agents), Trials: int64(p.Trials), Groups: int64(p.Groups),
		Task: encodeSection(p.Task), Strategy: encodeSection(p.Strategy), Compression: encodeSection(p.Compression),
		Scoring: &schema.Scoring{Names: p.Scoring.Names, Every: int64(p.Scoring.Every), Estimates: p.Scoring.Estimates}, Peers: int64(p.Peers),
		Faults: each(p.Faults, encodeFault), OwnForMissing: p.OwnForMissing, DampStale: p.DampStale, Deadlines: p.Deadlines,
		SteadyFrom: int64(p.SteadyFrom), Timing: encodeTiming(p.Timing),
	}
}

func decodeProgram(m *schema.Program) plan.Program {
	return plan.Program{
		Seed: m.GetSeed(), Agents: int(m.GetAgents()), Trials: int(m.GetTrials()), Groups: int(m.GetGroups()),
		Task: decodeSection(m.GetTask()), Strategy: decodeSection(m.GetStrategy()), Compression: decodeSection(m.GetCompression()),
		Scoring: plan.Scoring{Names: m.GetScoring().GetNames(), Every: int(m.GetScoring().GetEvery()), Estimates: m.GetScoring().GetEstimates()},
		Peers:   int(m.GetPeers()),
		Faults:  each(m.GetFaults(), decodeFault), OwnForMissing: m.GetOwnForMissing(), DampStale: m.GetDampStale(), Deadlines: m.GetDeadlines(),
		SteadyFrom: int(m.GetSteadyFrom()), Timing: decodeTiming(m.GetTiming()),
	}
}

func encodeSection(s section.Packed) *schema.Section {
	return &schema.Section{Kind: s.Kind, Json: s.JSON, Cargo: s.Cargo}
}

func decodeSection(m *schema.Section) section.Packed {
	return section.Packed{Kind: m.GetKind(), JSON: m.GetJson(), Cargo: m.GetCargo()}
}

func encodeFault(f plan.Fault) *schema.Fault {
	return &schema.Fault{
		Index: int64(f.Index), Name: f.Name, Section: encodeSection(f.Section), From: int64(f.From), To: int64(f.To), Self: f.Self, Links: f.Links,
		Targets: each(f.Targets, func(t plan.Target) *schema.Target {
			basis := each(t.Basis, func(row []float64) *schema.Vector { return &schema.Vector{Values: row} })
			return &schema.Target{Agent: int64(t.Agent), Self: t.Self, Senders: int64s(t.Senders), Basis: basis}
		}),
	}
}

func decodeFault(m *schema.Fault) plan.Fault {
	return plan.Fault{
		Index: int(m.Index), Name: m.Name, Section: decodeSection(m.Section), From: int(m.From), To: int(m.To), Self: m.Self, Links: m.Links,
		Targets: each(m.Targets, func(t *schema.Target) plan.Target {
			return plan.Target{Agent: int(t.Agent), Self: t.Self, Senders: ints(t.Senders), Basis: each(t.Basis, (*schema.Vector).GetValues)}
		}),
	}
}

func encodeAgent(a plan.Agent) *schema.Agent {
	return &schema.Agent{
		Index: int64(a.Index), Dim: int64(a.Shard.Dim), Data: a.Shard.Values, Target: a.Shard.Target,
		Start: a.Shard.Start, HeldOut: a.Shard.HeldOut, Weight: a.Shard.Weight, Turns: each(a.Turns, encodeTurn),
		Neighbours: int64s(a.Neighbours), NeighbourDims: int64s(a.NeighbourDims), Listeners: int64s(a.Listeners), OneWay: int64s(a.OneWay),
		Row: encodeRow(a.Row), Optimum: a.Optimum, Tapped: a.Tapped, Access: encodeAccess(a),
	}
}

func decodeAgent(m *schema.Agent) plan.Agent {
	return plan.Agent{
		Index: int(m.Index), Shard: plan.Shard{Dim: int(m.Dim), Values: m.Data, Target: m.Target, Start: m.Start, HeldOut: m.HeldOut, Weight: m.Weight},
		Turns:      each(m.Turns, decodeTurn),
		Neighbours: ints(m.Neighbours), NeighbourDims: ints(m.NeighbourDims), Listeners: ints(m.Listeners), OneWay: ints(m.OneWay),
		Row: decodeRow(m.Row), Optimum: m.Optimum, Tapped: m.Tapped,
		Device: decodeDevice(m.Access), Channels: decodeChannels(m.Access),
	}
}

func encodeRow(r plan.Row) *schema.Row { return &schema.Row{Blocks: r.Blocks, Values: r.Values} }
func decodeRow(m *schema.Row) plan.Row { return plan.Row{Blocks: m.GetBlocks(), Values: m.GetValues()} }

func encodeChange(c plan.Change) *schema.Change {
	return &schema.Change{
		Agent: int64(c.Agent), Row: encodeRow(c.Row), Optimum: c.Optimum, Lag: c.Lag, Down: c.Down, Unmeasured: c.Unmeasured,
		Restart: int64(c.Restart), Unheard: int64s(c.Unheard), Repaired: c.Repaired, Faults: each(c.Faults, encodeFault),
		Absences: each(c.Absences, func(a plan.Absence) *schema.Absence {
			return &schema.Absence{Fault: int64(a.Fault), Down: a.Down, Links: int64(a.Links)}
		}),
	}
}

func decodeChange(m *schema.Change) plan.Change {
	return plan.Change{
		Agent: int(m.Agent), Row: decodeRow(m.Row), Optimum: m.Optimum, Lag: m.Lag, Down: m.Down, Unmeasured: m.Unmeasured,
		Restart: int(m.Restart), Unheard: ints(m.Unheard), Repaired: m.Repaired, Faults: each(m.Faults, decodeFault),
		Absences: each(m.Absences, func(a *schema.Absence) plan.Absence {
			return plan.Absence{Fault: int(a.Fault), Down: a.Down, Links: int(a.Links)}
		}),
	}
}

func encodeTurn(t plan.Turn) *schema.Turn {
	return &schema.Turn{From: int64s(t.From), To: int64s(t.To), Weights: t.Weights}
}

func decodeTurn(m *schema.Turn) plan.Turn {
	return plan.Turn{From: ints(m.GetFrom()), To: ints(m.GetTo()), Weights: m.GetWeights()}
}
