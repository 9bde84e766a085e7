# Agents come and go, links take turns, and latecomers join.
trials: 16
graph: {kind: geometric, agents: 50, radius: 0.37}

cases:
  clean: {}
  churn: # about a sixth of the agents are away at any time
    faults: [{kind: churn, probability: 0.004, downtime: 50}]
  time-varying: # each link carries one round in eight
    faults: [{kind: time-varying, turns: 8}]
  late-join:
    faults: [{kind: join, count: 10, from_round: 800}]
