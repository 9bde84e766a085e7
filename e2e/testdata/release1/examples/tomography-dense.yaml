# Section IV of the tomography paper: Granger's gap and bias with 80 of 100 agents hidden.
# Matta, Santos and Sayed, "Tomography of large adaptive networks under the dense
# latent regime". Theorem 1 gives a gap of 0.9 and a bias of about 1.325.
seed: 1
rounds: 2601
trials: 200 # 2,500 pairs of rounds in each make the paper's 500,000 samples

graph: {kind: erdos-renyi, agents: 100, probability: 0.8}
task: var # y = A y + x, with white x
weights: {rule: metropolis, rho: 0.9}

observer:
  agents: 20
  taps: psi
  estimator: granger # auto needs half the samples
  from_round: 101
  # record: npy # keeps the taps, for psimesh infer

expect: # with exact correlations, a network of this size gives 0.867 and 1.286
  tomography.gap: {min: 0.767, max: 0.967}
  tomography.bias: {min: 1.186, max: 1.386}
