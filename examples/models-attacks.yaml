# Two of sixteen agents fit their lies to each victim: three attacks against four ways to combine.
rounds: 200
score_every: 16
graph: {kind: complete, agents: 16}
task:
  kind: softmax
  batch: 16
  data: {generate: {rows: 1600, features: 10, classes: 5}, split: dirichlet, alpha: 1, held_out: 0.15}
strategy: {step_size: 0.1}
faults:
  - {kind: byzantine, agents: [3, 11], attack: dissensus}
cases:
  diffusion: {}
  median: {strategy: {kind: median}}
  krum: {strategy: {kind: krum, liars: 2, keep: 10}}
  clipped-gossip: {strategy: {kind: clipped-gossip, delta: 0.125}}
sweep:
  faults.0.attack: [dissensus, little-is-enough, inner-product]
