# Two groups on one ring have different targets, and five ways to cooperate across them.
# Consensus ends between the targets, and a smooth pull blurs the borders. Agents
# that know their clusters gain 10 dB, and so do adaptive weights, which are not told them.
rounds: 3000
trials: 50

graph: {kind: ring, agents: 20, reach: 2}
groups:
  east: [0..9]
  west: [10..19]

task:
  kind: lms
  dim: 5
  regressor_variance: 1
  noise_variance: 0.1
  target:
    values: {east: 1, west: -1} # in every entry; or a list, or target: {file: targets.csv}

cases:
  no cooperation: {weights: identity}
  consensus: {weights: metropolis}
  smooth: {weights: {rule: smooth, eta: 0.05}}
  adaptive: {weights: adaptive}
  known clusters: {subspace: {kind: clusters, clusters: [east, west]}}

figure: msd_target_db # the distance from each agent's own target
