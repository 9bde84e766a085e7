package e2e

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestGraphSequencesMixAsTheyShould(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := func(out, keys string) (linkBytes int64, last row) {
		s := w.run(out, "{task: average, "+keys+"}", inMemory)
		curve := w.table(out, "curves.csv")
		return *s.Messages.LinkBytes, curve[len(curve)-1]
	}
	if bytes, last := run("one-peer", "rounds: 4, graph: {kind: exponential, agents: 16, one_peer: true}"); last.number("msd") > 1e-30 || bytes != 4*16*8 {
		t.Errorf("after log₂N rounds and %d bytes: %v", bytes, last)
	}
	if s := w.run("static", "{task: average, rounds: 1, graph: {kind: exponential, agents: 16}}", inMemory); math.Abs(*s.Contraction-0.6) > 1e-9 {
		t.Errorf("the static graph contracts by %v, want 0.6", *s.Contraction)
	}
	// From starts that are the identity, the estimates are the product of the rounds' weights.
	identity := ""
	for k := range 24 {
		identity += strings.Repeat("0,", k) + "1" + strings.Repeat(",0", 23-k) + "\n"
	}
	w.write("identity.csv", identity)
	w.run("24", "{rounds: 5, graph: {kind: exponential, agents: 24, one_peer: true}, task: {kind: average, dim: 24}, strategy: {start: {file: identity.csv}}}", inMemory)
	left := mat.NewDense(24, 24, nil)
	for k, r := range w.table("24", "estimates.csv") {
		left.SetRow(k, estimateIn(r))
		floats.AddConst(-1.0/24, left.RawRowView(k))
	}
	var svd mat.SVD
	if !svd.Factorize(left, mat.SVDNone) || math.Abs(svd.Values(nil)[0]-0.2073) > 1e-4 {
		t.Errorf("five rounds of 24 agents leave %v, want 0.2073", svd.Values(nil)[0])
	}
	w.write("turns.csv", "round,from,to\n1,a,b\n1,c,d\n2,a,c\n2,b,d\n")
	if bytes, last := run("file", "rounds: 2, graph: {kind: sequence, file: turns.csv}"); last.number("msd") > 1e-30 || bytes != 2*4*8 {
		t.Errorf("after two matchings and %d bytes: %v", bytes, last)
	}
	w.start("replay", "file").exits(0)
	if bytes, last := run("peers", "rounds: 80, graph: {kind: complete, agents: 12, peers: 2}"); last.number("disagreement") > 1e-20 || bytes != 80*12*2*8 {
		t.Errorf("after sampling peers for %d bytes: %v", bytes, last)
	}
	w.start("check", "peers.yaml", "--set=strategy.kind=exact-diffusion").exits(2).says("cannot run on this sequence")
}
