# Runs only with this folder's binary, which knows the two kinds.
rounds: 1000
trials: 20
graph: {kind: ring, agents: 10}
task: {kind: locate, point: [3, -1], clip: 0.5}
strategy: {kind: momentum, step_size: 0.005, beta: 0.8}
expect: {msd_target_db: {max: -20}}
