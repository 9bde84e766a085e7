//go:build 386 || amd64 || arm || arm64 || loong64 || ppc64le || riscv64 || wasm

package kernel

import "unsafe"

// The wire is little-endian, and so is every architecture above.

// Floats views b, which must be aligned to 8 bytes, as float64s.
func Floats(b []byte) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/8)
}

// Bytes views v as it goes on the wire.
func Bytes(v []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v))), len(v)*8)
}
