# The steady-state error at four step sizes, beside exact theory.
# This is Table I of Nassif, Vlaski and Sayed, "Distributed inference over
# networks under subspace constraints". At small step sizes the error falls by
# 10 dB a decade. The last run is long; --transport memory shortens it.
seed: 19 # the network of subspace-smoothness
trials: 64

graph: {kind: geometric, agents: 50, radius: 0.4}

task:
  kind: lms
  dim: 5
  regressor_variance: [0.5, 2]
  noise_variance: [0.1, 0.4]
  target: {kind: smooth, tau: 4, link_weight: 0.1}

subspace: {kind: laplacian, rank: 3}
weights: optimal
strategy:
  kind: atc
  start: optimum # only the steady state is wanted

sweep:
  strategy.step_size: # a smaller step takes longer to settle
    - {value: 0.01, rounds: 2000}
    - {value: 0.001, rounds: 10000}
    - {value: 0.0001, rounds: 50000}
    - {value: 0.00001, rounds: 200000}

figure: msd_db # the distance from the constrained optimum w*
