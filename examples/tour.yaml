# Two minutes to watch: noisy links, a crash and its repair, and an observer's verdict.
# `docker compose up` plays it. The network is that of the example demo.
seed: 1
rounds: 3000
pace: 40ms # 25 rounds a second
trials: 50

graph: {kind: geometric, agents: 50, radius: 0.49}
task:
  kind: lms
  dim: 5
  regressor_variance: [0.5, 2]
  noise_variance: [0.1, 0.4]
  target: {kind: smooth, tau: 4, link_weight: 0.1}
subspace: {kind: laplacian, rank: 3}
weights: optimal
strategy: {kind: atc, step_size: 0.01}

faults:
  # From 20 s to 30 s the error jumps, and then falls back.
  - {kind: noise, variance: 0.002, from_round: 500, to_round: 750}
  # From 45 s to 60 s five agents are down, and the others get new weights to do without them.
  - {kind: crash, agents: [3, 17, 22, 31, 40], from_round: 1125, to_round: 1500}

# From 70 s it listens to twenty agents, and works out which of them are linked.
observer: {agents: 20, taps: state, from_round: 1750}
