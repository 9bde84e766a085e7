//go:build !amd64 || purego

package random

func uniforms(out []float64, k Key) { uniformsPortable(out, k) }

func normals(out []float64, k Key) { normalsPortable(out, k) }
