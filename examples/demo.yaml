# Fifty agents learn related models, while an observer recovers the links among twenty.
# Only `graph` is required. docs/scenario.md lists every key.
seed: 1 # the graph, the data and the faults all follow from it
rounds: 2000
trials: 100 # Monte-Carlo trials, which advance together

graph: # or a file: {file: net.graphml}
  kind: geometric # agents scattered over the unit square
  agents: 50
  radius: 0.49 # those this close are linked

task:
  kind: lms # each agent sees a stream d = uᵀw° + v
  dim: 5
  regressor_variance: [0.5, 2] # drawn for each agent
  noise_variance: [0.1, 0.4]
  target: {kind: smooth, tau: 4, link_weight: 0.1} # w° varies slowly over the graph

# The estimates must lie in the span of the graph's three smoothest eigenvectors.
# A higher rank needs more neighbours; rank 1, or {kind: consensus}, suits any connected graph.
subspace:
  kind: laplacian
  rank: 3

# The weights that get there fastest. The default, least-error, lets less noise through.
weights: optimal

strategy:
  kind: atc # adapt, then combine
  step_size: 0.01

observer: # sees only the agents that it taps
  agents: 20 # a count, or a list of names
  taps: state # psi is what an eavesdropper gets

# faults:
#   - {kind: loss, probability: 0.2, from_round: 500, to_round: 1000}

# sweep: # a run for each value, and a table that compares them
#   strategy.step_size: [0.005, 0.01, 0.02]

# expect: # exit code 1 if one fails
#   msd_db: {max: -25}
