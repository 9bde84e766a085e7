seed: 1
rounds: 60
trials: 1
graph:
  kind: ring
  agents: 6
  reach: 1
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
  kind: trimmed-mean
  step_size: 0.01
  start: zero
  trim: 0.3
clock: lockstep
coping:
  missing: hold
  repair: auto
  damping: auto
