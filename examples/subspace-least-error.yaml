# The subspace paper's fastest weights beside those of least error, at three step sizes.
# The network and the data are those of subspace-smoothness. The gain is
# largest at large steps, where the agents' disagreement makes most of the error.
seed: 19
trials: 64

graph: {kind: geometric, agents: 50, radius: 0.4}
task: {kind: lms, target: {kind: smooth}}
subspace: {kind: laplacian, rank: 3}
strategy: {kind: atc, start: optimum}

cases:
  optimal: {weights: optimal}
  least error: {weights: least-error}

sweep:
  strategy.step_size:
    - {value: 0.03, rounds: 1000}
    - {value: 0.01, rounds: 2000}
    - {value: 0.001, rounds: 10000}

figure: msd_db
