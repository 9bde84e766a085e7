seed: 1
rounds: 300
trials: 2
graph:
  kind: file
  file: inputs/net.edges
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
  record: csv
clock: lockstep
pace: "10ms"
faults:
  - {kind: loss, from_round: 20, direction: both, probability: 0.2, in_burst: 1}
  - {kind: crash, from_round: 30, to_round: 250, agents: [cy], state: keep}
  - {kind: noise, from_round: 62, to_round: 91, direction: both, variance: 0.001}
coping:
  missing: hold
  repair: auto
  damping: auto
