# Four bits match full precision on a tenth of the bytes; coarser frames cost a few dB.
rounds: 2500
graph: {kind: erdos-renyi, agents: 20, probability: 0.4}
task: {kind: lms, dim: 100}
strategy: {kind: atc, step_size: 0.003}
cases:
  full-precision: {}
  4-bits: {compression: {kind: quantise, bits: 4}}
  1-bit: {compression: {kind: quantise, bits: 1}}
  top-10-percent: {compression: {kind: top-k, share: 0.1}}
