//go:build !purego

package random

import "github.com/psimesh/psimesh/internal/kernel/isa"

func uniforms(out []float64, k Key, firstBlock uint32) {
	switch {
	case instructions == isa.Portable || len(out) <= blockWords: // one block fills no vector
		uniformsPortable(out, k, firstBlock)
	case instructions == isa.AVX2:
		uniformsAVX2(out, k, firstBlock)
	default:
		uniformsAVX512(out, k, firstBlock)
	}
}

func normals(out []float64, k Key, firstBlock uint32) {
	switch {
	case instructions == isa.Portable || len(out) == 0:
		normalsPortable(out, k, firstBlock)
	case instructions == isa.AVX2:
		normalsAVX2(out, k, firstBlock)
	default:
		normalsAVX512(out, k, firstBlock)
	}
}

// The assembly needs an out that is not empty.

//go:noescape
func uniformsAVX2(out []float64, k Key, firstBlock uint32)

//go:noescape
func uniformsAVX512(out []float64, k Key, firstBlock uint32)

//go:noescape
func normalsAVX2(out []float64, k Key, firstBlock uint32)

//go:noescape
func normalsAVX512(out []float64, k Key, firstBlock uint32)
