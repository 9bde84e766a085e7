# Six strategies on agents whose data disagree: only the exact ones lose the bias.
rounds: 3000
trials: 10
graph: {kind: ring, agents: 60}
task:
  kind: lms
  dim: 2
  noise_variance: 0.01
  target: {kind: smooth, tau: 4, link_weight: 1} # each agent has a target of its own
strategy: {step_size: 0.005}
cases:
  atc: {strategy: {kind: atc}}
  cta: {strategy: {kind: cta}}
  dgd: {strategy: {kind: dgd}}
  push-sum: {strategy: {kind: push-sum}}
  exact-diffusion: {strategy: {kind: exact-diffusion}}
  gradient-tracking: {strategy: {kind: gradient-tracking}}
