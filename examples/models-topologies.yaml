# A neural network under label skew: one peer a round learns almost as well as all of them.
rounds: 320
score_every: 32
task:
  kind: mlp
  hidden: [32]
  data:
    generate: {rows: 3000, features: 12, classes: 8, clusters: 3, spread: 0.8}
    split: dirichlet
    alpha: 0.1
    held_out: 0.15
strategy: {step_size: 0.1}
graph: {kind: ring, agents: 16}
cases:
  ring: {}
  exponential: {graph: {kind: exponential, agents: 16}}
  one-peer: {graph: {kind: exponential, agents: 16, one_peer: true}}
  complete: {graph: {kind: complete, agents: 16}}
  fedavg: {graph: {kind: star, agents: 16}, strategy: {kind: fedavg, clients: 0.5}}
  alone: {weights: {rule: identity}}
