package latent

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/linalg"
)

// The derivative of the whitened spectrum by any parameter is X + Xᴴ, where X is
// a sum of one or two terms u·wᴴ. The u come from one short list, and the w from
// another, so all derivatives follow from the inner products within those lists.
type term struct{ u, w int }

// terms lists those of each parameter.
func (x *network) terms() (all [][]term) {
	for a := range x.agents {
		for b := range a {
			all = append(all, []term{{a, b}, {b, a}})
		}
		all = append(all, []term{{a, a}})
	}
	for a := range x.agents + x.taps {
		all = append(all, []term{{a, x.agents + a}})
	}
	return all
}

// directions returns the conjugates of the u and of the w in one band, as rows.
func (x *network) directions(r response, z complex128) (u, w matrix) {
	weighted := scaled(r.transfer, x.logVariances(), 1)
	onward := x.propagate(weighted, cmplx.Conj(z))
	byWeight := newMatrix(x.agents, x.taps, func(a, i int) complex128 { return z * cmplx.Conj(onward.at(i, a)) })
	byVariance := newMatrix(x.agents, x.taps, func(a, i int) complex128 { return cmplx.Conj(weighted.at(i, a)) * 0.5 })
	return slices.Concat(r.transfer.adjoint(), r.inverse.adjoint()), slices.Concat(byWeight, byVariance, r.factor)
}

// products holds a complex matrix for each band, with an entry's values over all bands side by side.
type products struct {
	columns int
	values  []float64
}

func (p *products) at(i, j int) []float64 {
	return p.values[(i*p.columns+j)*2*frequencies:][:2*frequencies]
}

// set stores one band's matrix, with factors for its real and imaginary parts.
func (p *products) set(band int, m matrix, re, im float64) {
	p.columns = m.columns()
	if size := len(m) * p.columns * 2 * frequencies; len(p.values) != size {
		p.values = make([]float64, size)
	}
	at := 2 * band
	for _, row := range m {
		for j := range p.columns {
			p.values[at] = re * row[j]
			p.values[at+1] = im * row[p.columns+j]
			at += 2 * frequencies
		}
	}
}

// slopes holds the gradient of the cost and Fisher's information, priors included, with room to work them out.
type slopes struct {
	gradient    []float64
	information linalg.Triangle

	uu, ww, wu, wuConjugate products
}

func (s *slopes) update(x *network, bands []band) {
	terms := x.terms()
	s.gradient = make([]float64, len(terms))
	for f, b := range bands {
		r := x.bands[f]
		u, w := x.directions(r, b.z)
		// With E the whitened sample spectrum, a term's share of the gradient is 2 Re wᴴ(I − E)u.
		pulled := u.timesAdjoint(r.whitened.timesAdjoint(r.whitened))
		for a, row := range pulled {
			kernel.AddScaled(row, u[a], -1, row)
		}
		for p, list := range terms {
			for _, t := range list {
				s.gradient[p] += 2 * b.weight * linalg.Dot(w[t.w], pulled[t.u])
			}
		}
		root := math.Sqrt(2 * b.weight)
		wu := w.timesAdjoint(u)
		s.uu.set(f, u.timesAdjoint(u), root, root)
		s.ww.set(f, w.timesAdjoint(w), root, root)
		s.wu.set(f, wu, root, root)
		s.wuConjugate.set(f, wu, root, -root)
	}
	s.inform(terms)
	for p, value := range x.parameters {
		s.gradient[p] += x.priorPrecision(p) * value
		s.information[p][p] += x.priorPrecision(p)
	}
}

// inform fills in the information. That between the terms (a, b) and (c, d) is
// the sum over bands of Re(wu[b,c]·wu[d,a] + uu[c,a]·ww[b,d]), which for one
// parameter and all c and d is a product of two real matrices.
func (s *slopes) inform(terms [][]term) {
	if len(s.information) != len(terms) {
		s.information = linalg.NewTriangle(len(terms))
	}
	left := make([][]float64, s.uu.columns)
	right := make([][]float64, s.ww.columns)
	table := make([]float64, len(left)*len(right))
	us, ws := 0, 0 // how many of each the parameters so far use
	for p, list := range terms {
		for _, t := range list {
			us = max(us, t.u+1)
			ws = max(ws, t.w+1)
		}
		for c := range us {
			left[c] = left[c][:0]
			for _, t := range list {
				left[c] = append(append(left[c], s.wu.at(t.w, c)...), s.uu.at(t.u, c)...)
			}
		}
		for d := range ws {
			right[d] = right[d][:0]
			for _, t := range list {
				right[d] = append(append(right[d], s.wuConjugate.at(d, t.u)...), s.ww.at(t.w, d)...)
			}
		}
		clear(table[:us*ws])
		kernel.AddProducts(table, left[:us], right[:ws])
		for q, others := range terms[:p+1] {
			sum := 0.0
			for _, t := range others {
				sum += table[t.u*ws+t.w]
			}
			s.information[p][q] = sum
		}
	}
}
