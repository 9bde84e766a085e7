package scenarios

import (
	"fmt"
	"slices"
)

// anyClock says how long the run and its rounds are. A round or a tick takes about 10 ms or more.
func (d *anyDraft) anyClock() {
	if d.timing != untimed && d.chance(0.3) {
		d.line("duration: %dms", 15*d.Rounds)
	} else {
		d.line("rounds: %d", d.Rounds)
	}
	switch d.timing {
	case untimed:
		if d.chance(0.1) {
			d.line("clock: lockstep")
		}
		return
	case deadlines:
		d.line("%s", d.pick("deadline: 15ms", "deadline: 40ms", "clock: simulated\npace: 20ms\ndeadline: 8ms"))
	case waiting:
		if d.chance(0.3) {
			d.line("clock: simulated\npace: %s", d.pick("10ms", "25ms", "70ms"))
		}
	case asynchronous:
		if d.chance(0.3) {
			d.line("clock: simulated\npace: %s", d.pick("4ms", "10ms"))
		}
	}
	d.anyNetwork()
}

func (d *anyDraft) anyNetwork() {
	byLink := func(name string, low, high float64) string {
		return d.matrix(name, d.Agents, d.Agents, func(int, int) float64 { return d.logUniform(low, high) })
	}
	latencies := []string{
		"1ms", "20ms", "{default: [1ms, 60ms]}", "{within: 2ms, between: {near: {far: 40ms}}}",
		"{file: " + byLink("latency.csv", 1, 80) + ", unit: ms, round_trip: true}",
	}
	if d.placed {
		latencies = append(latencies, "{default: 1ms, per_km: 50ms}")
	}
	bandwidths := []string{
		"100kbit/s", "{default: [20kbit/s, 1Mbit/s]}", "{within: 1Mbit/s, between: {near: {far: 30kbit/s}}}",
		"{file: " + byLink("bandwidth.csv", 20, 900) + ", unit: kbit/s}",
	}
	keys := "compute: " + d.pick("10ms", "[10ms, 30ms]", "{default: 10ms, near: 60ms}") + ", latency: " + d.pick(latencies...)
	keys += d.maybe(0.3, "jitter: 10ms") + d.maybe(0.4, "bandwidth: "+d.pick(bandwidths...)) + d.maybe(0.15, "frame_bytes: 300")
	keys += d.maybe(0.2, "uplink: 200kbit/s", "uplink: {near: 50kbit/s, default: 1Mbit/s}") + d.maybe(0.2, "downlink: [50kbit/s, 1Mbit/s]")
	d.line("network: {%s}", keys)
}

func (d *anyDraft) anyFaults() {
	kinds := slices.Concat(outages, disturbances, []string{"loss", "delay", "delay", "trace"})
	if d.timing != untimed {
		kinds = append(kinds, "latency", "bandwidth", "access", "compute", "latency", "compute")
	}
	count := []int{0, 1, 1, 2, 2, 3, 4}[d.IntN(7)]
	if count > 0 {
		d.line("faults:")
	}
	for i := range count {
		kind := d.pick(kinds...)
		d.Faults = append(d.Faults, kind)
		d.inTime = d.timing != untimed && d.chance(0.6)
		if kind == "trace" {
			d.inTime = d.timing != untimed
		}
		d.rolls = slices.Contains([]string{"crash", "straggler", "compute", "privacy"}, kind) && d.chance(0.25)
		keys := d.what(kind) + d.where(kind) + d.when(kind) + d.maybe(0.1, fmt.Sprint("name: fault", i)) + d.maybe(0.02, "disabled: true")
		d.line("  - {kind: %s%s}", kind, keys)
	}
}

// faultForms are the ways in which each kind says what it does.
var faultForms = map[string][]string{
	"loss":         {"probability: 0.1", "probability: 0.6", "probability: 0.3, burst: 4", "probability: 0.3, burst: 5, in_burst: 0.8, between_bursts: 0.05"},
	"delay":        {"rounds: 1", "rounds: 3", "rounds: 12", "rounds: [0, 5]", "rounds: [1, 2]"},
	"noise":        {"variance: 0.001"},
	"time-varying": {"probability: 0.2", "probability: 0.7, every: 3", "turns: 2", "turns: 3, every: 5"},
	"crash":        {"state: keep", "state: lose"},
	"churn":        {"probability: 0.02", "probability: 0.1, downtime: 3, state: lose"},
	"straggler":    {"every: 2", "every: 7"},
	"byzantine": {
		"attack: sign-flip", "attack: noise", "attack: constant, scale: 3", "attack: nan", "attack: dissensus",
		"attack: little-is-enough", "attack: inner-product, scale: 0.5",
	},
	"privacy":   {"variance: 0.01, distribution: gaussian", "variance: 0.001, distribution: laplace"},
	"drift":     {"jump: 1", "wander: 0.01"},
	"latency":   {"add: 50ms", "factor: 3", "time: 1ms, jitter: 1ms"},
	"bandwidth": {"rate: 10kbit/s", "factor: 0.2"},
	"access":    {"uplink: 20kbit/s", "downlink: 20kbit/s"},
	"compute":   {"factor: 4", "time: 3ms"},
}

func (d *anyDraft) what(kind string) string {
	switch {
	case kind == "trace" && d.timing == untimed:
		d.Files["trace.csv"] = "from,for,agent,state,loss,delay (rounds)\n2,9,2,down,,\n5,30,near,,40%,\n3,40,,,,2\n"
		return ", file: trace.csv, unit: rounds" + d.maybe(0.3, "one_way: true")
	case kind == "trace":
		d.Files["trace.csv"] = "from,for,agent,state,latency,compute\n0,200,2,down,,\n100,500,near,,90ms,\n300,100,,,,30ms\n"
		return ", file: trace.csv, unit: ms" + d.maybe(0.3, "one_way: true")
	case kind == "delay" && d.timing != untimed && d.chance(0.4):
		return ", time: 30ms" + d.maybe(0.5, "jitter: 20ms")
	case faultForms[kind] == nil:
		return ""
	}
	return ", " + d.pick(faultForms[kind]...)
}

func (d *anyDraft) where(kind string) string {
	one := fmt.Sprintf("agents: [%d]", d.IntN(d.Agents))
	direction := d.maybe(0.4, "direction: both", "direction: out", "direction: in")
	switch kind {
	case "drift", "trace":
		return ""
	case "partition":
		return d.maybe(0.7, "agents: [near]"+direction, "groups: [[0, 1], [2]]", "hosts: [0], of: 2")
	case "cut":
		return ", " + d.pick(one, "links: [[near, far]]") + direction
	case "loss", "delay", "noise", "time-varying", "latency", "bandwidth":
		return d.maybe(0.4, one+direction, "links: [[near, far]]"+direction, "hosts: [1], of: 3")
	}
	if d.rolls {
		return ", rolling: 1" + d.maybe(0.6, "agents: [far]", "groups: [near, [3]]") + ", for: " + d.length(8)
	}
	return ", " + d.pick(one, "count: 1", "count: 2", "agents: [near]", "hosts: [1], of: 4")
}

// length is at most so many rounds or, for a fault in time, about as long.
func (d *anyDraft) length(most int) string {
	if d.inTime {
		return fmt.Sprintf("%dms", d.between(5, 15*most))
	}
	return fmt.Sprint(d.between(1, most))
}

func (d *anyDraft) when(kind string) string {
	from := d.between(2, d.Rounds/2)
	switch {
	case kind == "join" || kind == "drift" || d.rolls:
		return ", from: " + d.length(d.Rounds/2)
	case d.chance(0.3):
		return ""
	case d.chance(0.4) && !d.inTime:
		return fmt.Sprintf(", from_round: %d", from) + d.maybe(0.7, fmt.Sprint("to_round: ", from+d.IntN(d.Rounds)))
	case d.chance(0.3) && d.inTime:
		return fmt.Sprintf(", from: %dms, to: %dms", 10*from, 10*from+d.between(5, 900))
	}
	keys := fmt.Sprintf(", from: %s, for: %s", d.length(d.Rounds/2), d.length(8))
	if d.chance(0.6) {
		period := d.pick("9", "13")
		if d.inTime {
			period = d.pick("130ms", "310ms")
		}
		keys += ", repeat: " + period + d.maybe(0.3, "times: 2")
	}
	return keys
}
