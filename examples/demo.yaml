# Fifty agents learn related models, while an observer recovers the links among twenty.
# Only `graph` is required. docs/scenario.md lists every key.
seed: 1
rounds: 2000
trials: 20 # Monte-Carlo trials, which advance together

graph: # or a file: {file: net.graphml}
  kind: erdos-renyi
  agents: 50
  probability: 0.33

task:
  kind: lms # each agent sees a stream d = uᵀw° + v
  dim: 5
  regressor_variance: [0.5, 2] # drawn for each agent
  noise_variance: [0.1, 0.4]

strategy:
  kind: atc # adapt, then combine
  step_size: 0.01

observer:
  agents: 20 # a count, or a list of names
  taps: state # psi is what an eavesdropper gets

# faults:
#   - {kind: loss, probability: 0.2, from_round: 500, to_round: 1000}

# expect: # exit code 1 if one fails
#   msd_db: {max: -25}
