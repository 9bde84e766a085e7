# Three of thirty agents flip the sign of what they send; robust rules against learning alone.
rounds: 1500
trials: 8
graph: {kind: regular, agents: 30, degree: 12}
faults:
  - {kind: byzantine, agents: [3, 11, 24], attack: sign-flip}
cases:
  diffusion: {strategy: {kind: atc}}
  trimmed-mean: {strategy: {kind: trimmed-mean, trim: 0.3}}
  median: {strategy: {kind: median}}
  no-cooperation: {weights: {rule: identity}}
  no-liars: {faults: []}
