# What an eavesdropper on ψ recovers, against its taps, its samples and the agents' privacy noise.
# Noise hides the values that agents send, and costs them accuracy. It hides no
# links: neighbours pass it on, which is just what tomography listens for.
seed: 1
rounds: 2000
trials: 10

graph: {kind: erdos-renyi, agents: 40, probability: 0.5}
observer: {agents: 20, taps: psi, from_round: 1001}
faults:
  - {kind: privacy, variance: 0}

cases:
  10 taps: {observer.agents: 10}
  20 taps:
  all 40 taps: {observer.agents: all}
  20 taps, a fiftieth of the samples: {rounds: 1200, trials: 1}
  20 taps, and w as well: {observer.taps: state}

sweep:
  faults.0.variance: [0, 1.0e-5, 1.0e-4, 1.0e-3, 1.0e-2]

figure: [tomography.auc, tomography.missed_links, msd_db]
