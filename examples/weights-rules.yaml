# Combination rules on a ring in which every fourth agent has a hundred times the noise.
# Metropolis, here the same as uniform, counts all alike. The others listen less to the
# noisy ones, and the adaptive rule learns who they are as it goes.
rounds: 3000
trials: 100

graph: {kind: ring, agents: 20, reach: 2}
groups:
  noisy: [0, 4, 8, 12, 16]

task:
  kind: lms
  dim: 5
  regressor_variance: 1
  noise_variance: {noisy: 1, default: 0.01}

strategy: {kind: atc, step_size: 0.01}

cases:
  no cooperation: {weights: identity}
  metropolis: {weights: metropolis}
  hastings: {weights: hastings}
  relative variance: {weights: relative-variance}
  adaptive: {weights: {rule: adaptive, nu: 0.05}}
