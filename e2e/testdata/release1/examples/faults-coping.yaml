# Three agents die, and the rest either repair their weights or go on with the last ψ they heard.
trials: 16
graph: {kind: geometric, agents: 50, radius: 0.37}

cases:
  clean: {}
  repaired:
    faults: [{kind: crash, agents: [3, 17, 40], from_round: 200}]
  not-repaired:
    faults: [{kind: crash, agents: [3, 17, 40], from_round: 200}]
    coping: {repair: off}
