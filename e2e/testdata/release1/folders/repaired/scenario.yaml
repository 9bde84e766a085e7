seed: 1
rounds: 60
trials: 1
graph:
  kind: geometric
  agents: 12
  radius: 0.9
task:
  kind: lms
  dim: 1
  regressor_variance: [0.5,2]
  noise_variance: [0.1,0.4]
  target:
    kind: smooth
    tau: 4
    link_weight: 0.1
subspace:
  kind: laplacian
  rank: 2
weights:
  rule: optimal
strategy:
  kind: atc
  step_size: 0.01
  start: zero
clock: lockstep
faults:
  - {kind: churn, from_round: 1, state: keep, probability: 0.02, downtime: 10}
coping:
  missing: hold
  repair: auto
  damping: auto
