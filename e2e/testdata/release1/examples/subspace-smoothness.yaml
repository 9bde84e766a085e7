# Ranks 1 to 4 and no cooperation, on targets that are smooth over the graph.
# This is Figure 1 of Nassif, Vlaski and Sayed, "Distributed inference over
# networks under subspace constraints". A low rank averages more noise away, but
# cannot follow the targets; here rank 3 strikes the balance.
seed: 19 # a graph of 396 links; on others rank 4 may win, or have no weights
rounds: 1500
trials: 200

graph: {kind: geometric, agents: 50, radius: 0.4}

task:
  kind: lms
  dim: 5
  regressor_variance: [0.5, 2]
  noise_variance: [0.1, 0.4]
  target: {kind: smooth, tau: 4, link_weight: 0.1}

subspace: {kind: laplacian, rank: 3}
weights: optimal
strategy: {kind: atc, step_size: 0.01}

cases: # all see the same data
  rank 1: {subspace.rank: 1}
  rank 2: {subspace.rank: 2}
  rank 3: {subspace.rank: 3}
  rank 4: {subspace.rank: 4}
  no cooperation: {weights: identity}

figure: msd_target_db # the distance from each agent's own target w°
