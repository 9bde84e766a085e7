//go:build !amd64 || purego

package random

func uniforms(out []float64, k Key, firstBlock uint32) { uniformsPortable(out, k, firstBlock) }

func normals(out []float64, k Key, firstBlock uint32) { normalsPortable(out, k, firstBlock) }
