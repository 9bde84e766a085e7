seed: 1
rounds: 10
trials: 1
graph:
  kind: file
  file: inputs/net.sif
task:
  kind: lms
  dim: 5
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
  step_size: 0.01
  start: zero
clock: lockstep
coping:
  missing: hold
  repair: auto
  damping: auto
