// Package isa tells which vector instructions the assembly loops may use.
//
// The build tag purego turns all of them off. At run time,
// GODEBUG=cpu.avx512f=off or cpu.avx2=off steps down. Results never change.
package isa

// Set is an instruction set. A machine that has one has all before it.
type Set uint8

// The sets that loops are written for.
const (
	Portable Set = iota
	AVX2
	AVX512
)

func (s Set) String() string {
	return [...]string{"portable", "avx2", "avx512"}[s]
}
