# Send and combine steps from a Python program. Run it with --allow-exec.
rounds: 300
graph: {kind: ring, agents: 6}
task:
  kind: least-squares
  data: {file: table.csv, label: y, agent_column: node}
  batch: all
strategy:
  kind: exec
  command: [python3]
  script: tracking.py
  vectors: 2
  state: 1
  step_size: 0.1
expect: {msd_db: {max: -100}}
