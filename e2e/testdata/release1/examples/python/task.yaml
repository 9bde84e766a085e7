# Gradients from a Python program. Run it with --allow-exec.
rounds: 300
graph: {kind: ring, agents: 6}
task:
  kind: exec
  command: [python3]
  script: least_squares.py
  files: [table.csv]
  dim: 3
  params: {table: table.csv}   # add batch: 2 for stochastic gradients
strategy: {kind: atc, step_size: 0.1}
expect: {msd_db: {max: -20}}
