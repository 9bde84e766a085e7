seed: 1
rounds: 40
trials: 1
graph:
  kind: ring
  agents: 6
  reach: 1
task:
  kind: exec
  command: [python3]
  script: inputs/least_squares.py
  files: [inputs/table.csv]
  params: {"table":"table.csv"}
  timeout: "1m0s"
  dim: 3
  optimum: true
subspace:
  kind: consensus
weights:
  rule: metropolis
  rho: 1
strategy:
  kind: atc
  step_size: 0.1
  start: zero
clock: lockstep
coping:
  missing: hold
  repair: auto
  damping: auto
