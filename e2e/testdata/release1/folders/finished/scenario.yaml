seed: 1
rounds: 200
trials: 4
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
  step_size: 0.1
  start: zero
observer:
  agents: 4
  taps: state
  estimator: auto
  from_round: 50
  level: 0.001
clock: lockstep
faults:
  - {kind: loss, from_round: 60, to_round: 90, direction: both, probability: 0.2, burst: 3, in_burst: 1}
  - {kind: delay, from_round: 100, to_round: 120, direction: both, rounds: 2}
  - {kind: cut, from_round: 125, to_round: 140, links: [[ann, di]], direction: both}
  - {kind: byzantine, from_round: 145, to_round: 147, agents: [bob], attack: sign-flip, scale: 1}
  - {kind: crash, from_round: 160, agents: [flo], state: keep}
coping:
  missing: hold
  repair: auto
  damping: auto
