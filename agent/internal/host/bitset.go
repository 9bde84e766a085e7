package host

import "math/bits"

// bitset is a set of actors that is emptied in rising order, again and again. That is
// also their order in memory, which the processor can fetch ahead.
type bitset struct {
	words []uint64
	at    int
	count int
}

func newBitset(size int) bitset { return bitset{words: make([]uint64, (size+63)/64)} }

func (s *bitset) add(i int) {
	if word, bit := &s.words[i/64], uint64(1)<<(i%64); *word&bit == 0 {
		*word |= bit
		s.count++
	}
}

func (s *bitset) take() (i int, found bool) {
	if s.count == 0 {
		return 0, false
	}
	for s.words[s.at] == 0 {
		s.at = (s.at + 1) % len(s.words)
	}
	word := &s.words[s.at]
	i = 64*s.at + bits.TrailingZeros64(*word)
	*word &= *word - 1
	s.count--
	return i, true
}
