# The target wanders and then jumps: a small step lags behind it, and a large one is noisy.
rounds: 3000
trials: 16
graph: {kind: erdos-renyi, agents: 20, probability: 0.3}

faults:
  - {kind: drift, name: wander, wander: 0.005}
  - {kind: drift, name: jump, jump: 1, from_round: 1500}

cases:
  small: {strategy: {step_size: 0.004}}
  middle: {strategy: {step_size: 0.012}}
  large: {strategy: {step_size: 0.05}}
