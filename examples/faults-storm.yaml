# Bursty loss, a partition and three dead agents hit one network in turn, while an observer listens.
rounds: 4000
trials: 16

graph: {kind: geometric, agents: 50, radius: 0.37}
task: {kind: lms, target: {kind: smooth}}
subspace: {kind: laplacian, rank: 3}
weights: optimal
observer: {agents: 20}

faults:
  - {kind: loss, probability: 0.3, burst: 20, from_round: 1001, to_round: 1600}
  - {kind: partition, from_round: 2201, to_round: 2800} # in halves, unless agents are named
  - {kind: crash, agents: [3, 17, 40], from_round: 3401}
