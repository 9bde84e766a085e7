# A tenth of the frames is lost for a while: of the exact methods, only ADMM still finds the optimum.
rounds: 1500
graph: {kind: ring, agents: 8}
task:
  kind: softmax
  ridge: 0.1
  intercept: false
  data: {generate: {rows: 240, features: 5, classes: 3}, split: dirichlet, weigh: equal}
strategy: {step_size: 0.1}
faults:
  - {kind: loss, probability: 0.1, to_round: 1000}
cases:
  atc: {}
  extra: {strategy: {kind: extra}}
  exact-diffusion: {strategy: {kind: exact-diffusion}}
  gradient-tracking: {strategy: {kind: gradient-tracking}}
  admm: {strategy: {kind: admm, rho: 0.5, local_steps: 3}}
