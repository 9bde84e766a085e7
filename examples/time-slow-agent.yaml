# One agent of 16 is ten times slower: synchronous rounds wait for it, and asynchronous agents do not.
duration: 30s
trials: 8
graph: {kind: ring, agents: 16, reach: 2}
network:
  latency: 1ms
  compute: {default: 10ms, 3: 100ms}
goal: {msd_db: -15}

cases:
  atc: {}
  ad-psgd: {strategy: ad-psgd}
  gossip-learning: {strategy: gossip-learning}
