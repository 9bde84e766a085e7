seed: 1
rounds: 150
trials: 1
graph:
  kind: regular
  agents: 6
  degree: 4
task:
  kind: lms
  dim: 2
  regressor_variance: [0.5,2]
  noise_variance: [0.1,0.4]
  target:
    kind: common
    tau: 4
    link_weight: 0.1
subspace:
  kind: consensus
weights:
  rule: metropolis
  rho: 1
strategy:
  kind: atc
  step_size: 0.05
  start: zero
observer:
  agents: 3
  taps: state
  estimator: auto
  from_round: 10
  level: 0.001
clock: realtime
pace: "40ms"
deadline: "40ms"
faults:
  - {kind: loss, from_round: 1, direction: both, probability: 0.1, in_burst: 1}
  - {kind: crash, name: outage-host-1-1, from_round: 47, to_round: 48, agents: ["2", "3"], state: keep}
coping:
  missing: hold
  repair: auto
  damping: auto
