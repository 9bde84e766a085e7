package scenarios

import (
	"fmt"
	"slices"
)

// DrawFaultsInTime returns a scenario whose rounds differ in length, and whose faults start at times, repeat, roll or come from a trace.
func DrawFaultsInTime(seed uint64) Scenario {
	d := newGraphAndTask(seed)
	d.network()
	d.subspace()
	d.strategy()
	d.line("faults:")
	for range d.between(1, 4) {
		kind := d.pick(slices.Concat(outages, disturbances, []string{"latency", "bandwidth", "access", "compute", "trace"})...)
		d.Faults = append(d.Faults, kind)
		d.line("  - {kind: %s, %s, %s}", kind, d.shapeKeys(kind), d.times(kind))
	}
	return d.Scenario
}

func (d *draft) shapeKeys(kind string) string {
	switch kind {
	case "latency":
		return d.pick("add: 50ms", "factor: 3, agents: [near]", "time: 1ms, jitter: 1ms")
	case "bandwidth":
		return d.pick("rate: 5kbit/s, agents: [1]", "factor: 0.2")
	case "access":
		return d.pick("uplink: 20kbit/s, count: 2", "downlink: 20kbit/s, hosts: [0], of: 2")
	case "compute":
		return d.pick("factor: 7, agents: [far]", "time: 1ms")
	case "trace":
		d.Files["trace.csv"] = "from,for,agent,state,latency,compute\n0s,0.3s,2,down,,\n0.2s,0.5s,near,,90ms,\n0.4s,0.1s,,,,70ms\n"
		return "file: trace.csv"
	}
	return d.faultKeys(kind)
}

func (d *draft) times(kind string) string {
	from, length := fmt.Sprintf("from: %dms", d.between(0, 3000)), d.between(5, 900)
	switch {
	case kind == "join" || kind == "drift":
		return from
	case (kind == "crash" || kind == "compute" || kind == "straggler") && d.chance(0.5):
		return fmt.Sprintf("%s, for: %dms, rolling: 1", from, length)
	case d.chance(0.6):
		return fmt.Sprintf("%s, for: %dms, repeat: %dms", from, length, length+d.between(0, 2000))
	}
	return fmt.Sprintf("%s, for: %dms", from, length)
}
