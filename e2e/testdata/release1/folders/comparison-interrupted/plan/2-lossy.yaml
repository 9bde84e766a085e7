seed: 1
rounds: 100
trials: 1
graph:
  kind: ring
  agents: 6
  reach: 1
task:
  kind: least-squares
  data:
    file: inputs/1/table.csv
    label: "y"
    agent_column: node
  batch: all
  ridge: 0
  scaling: none
  intercept: false
subspace:
  kind: consensus
weights:
  rule: metropolis
  rho: 1
strategy:
  kind: atc
  step_size: 0.05
  start: zero
clock: lockstep
pace: "10ms"
faults:
  - {kind: loss, from_round: 1, direction: both, probability: 0.3, in_burst: 1}
coping:
  missing: hold
  repair: auto
  damping: auto
