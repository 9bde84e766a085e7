package agent

import "math/bits"

// sweep is a set of actors that is emptied in order, round and round. That is
// also their order in memory, which the processor can fetch ahead.
type sweep struct {
	words []uint64
	at    int
	count int
}

func newSweep(size int) sweep { return sweep{words: make([]uint64, (size+63)/64)} }

func (s *sweep) add(i int) {
	if word, bit := &s.words[i/64], uint64(1)<<(i%64); *word&bit == 0 {
		*word |= bit
		s.count++
	}
}

func (s *sweep) take() (i int, found bool) {
	if s.count == 0 {
		return 0, false
	}
	for s.words[s.at] == 0 {
		if s.at++; s.at == len(s.words) {
			s.at = 0
		}
	}
	word := &s.words[s.at]
	i = 64*s.at + bits.TrailingZeros64(*word)
	*word &= *word - 1
	s.count--
	return i, true
}
