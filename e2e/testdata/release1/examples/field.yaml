# Forty agents on the wall clock, until stopped: kill a host, and the others go on.
# docs/realtime.md walks through it with containers.
clock: realtime
pace: 50ms # a round begins this often, and closes when the next begins
rounds: forever
trials: 50

graph: {kind: regular, agents: 40, degree: 10}
strategy: {step_size: 0.08}
observer: {agents: 12}
