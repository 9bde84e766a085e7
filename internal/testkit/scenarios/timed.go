package scenarios

import "fmt"

// DrawTimed returns a scenario on the simulated clock. Its agents wait for their frames, have a
// deadline, or are asynchronous. About a third have faults.
func DrawTimed(seed uint64) Scenario {
	d := newGraphAndTask(seed)
	d.network()
	if d.chance(0.5) {
		d.asynchronous()
	} else {
		d.subspace()
		d.strategy()
		d.line("%s", d.pick("clock: simulated", "clock: simulated\npace: 40ms", "deadline: 50ms", "clock: simulated\npace: 100ms\ndeadline: 30ms"))
	}
	if d.chance(0.35) {
		d.faults(false)
	}
	return d.Scenario
}

func (d *draft) network() {
	d.line("groups: {near: [0, 1], far: [2..%d]}", d.Agents-1)
	d.line("network:")
	d.line("  compute: %s", d.pick("10ms", "[10ms, 30ms]", "{default: 10ms, near: 60ms}"))
	latencies := []string{"1ms", "20ms", "{default: [1ms, 80ms]}", "{within: 2ms, between: {near: {far: 60ms}}}"}
	if d.placed {
		latencies = append(latencies, "{default: 1ms, per_km: 50ms}")
	}
	d.line("  latency: %s", d.pick(latencies...))
	if d.chance(0.3) {
		d.line("  jitter: 10ms")
	}
	if d.chance(0.4) {
		d.line("  %s: %.0fkbit/s", d.pick("bandwidth", "uplink", "downlink"), d.logUniform(10, 1000))
	}
}

func (d *draft) asynchronous() {
	kind := "gossip-learning"
	if !d.directed {
		kind = d.pick(kind, "gossip", "ad-psgd")
	}
	keys := d.pick("", "", "", "", ", local_steps: 3", ", start: optimum", fmt.Sprintf(", schedule: inverse, decay_rounds: %.0f", d.logUniform(30, 3000)))
	d.line("strategy: {kind: %s, step_size: %.2g%s}", kind, d.logUniform(0.005, 0.1), keys)
}
