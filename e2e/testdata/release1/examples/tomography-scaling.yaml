# Granger's gap and bias near the limits of Theorem 1 as the network grows, for both weight rules.
# A fifth of the agents are tapped. Both figures are means over all pairs, and so
# need far fewer samples than it takes to decide each pair.
seed: 1
rounds: 1100
trials: 200

graph: {kind: erdos-renyi, agents: 100, probability: 0.8}
task: var
weights: {rule: metropolis, rho: 0.9}
observer: {agents: 20, taps: psi, estimator: granger, from_round: 101}

cases:
  metropolis: # κ = ρ
  laplacian: {weights: {rule: laplacian, rho: 0.9, lambda: 0.8}} # κ = ρλ

sweep:
  graph.agents:
    - {value: 50, observer.agents: 10}
    - {value: 100, observer.agents: 20}
    - {value: 200, observer.agents: 40}
    - {value: 400, observer.agents: 80}

figure: [tomography.gap, tomography.bias, tomography.theorem.gap, tomography.theorem.bias]
