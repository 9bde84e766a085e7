# Three regions, slow devices, a rolling restart and a flapping link, on the simulated clock.
duration: 60s
trials: 8
graph: {kind: ring, agents: 24, reach: 2}
groups: {eu: [0..7], us: [8..15], asia: [16..23], phones: [3, 12, 20]}
network:
  latency: {within: 2ms, between: {eu: {us: 40ms, asia: 90ms}, us: {asia: 70ms}}}
  bandwidth: 10Mbit/s
  compute: {default: 10ms, phones: 60ms}
  frame_bytes: 20000
goal: {msd_db: -20}

faults:
  - {kind: crash, name: restart, agents: [us], rolling: 1, from: 25s, for: 1s, repeat: 2s, state: lose}
  - {kind: cut, name: flap, links: [[eu, asia]], from: 5s, for: 2s, repeat: 10s}
