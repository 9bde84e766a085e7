package format

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestNumbersRoundLikeStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 300_000 {
		text := strconv.FormatFloat(r.NormFloat64()*math.Pow10(r.IntN(40)-20), "efg"[i%3], r.IntN(22)-1, 64)
		if i%10 == 0 { // halfway between two floats
			text = fmt.Sprintf("%d.5", 1<<52+r.Int64N(1<<52))
		}
		want, _ := strconv.ParseFloat(text, 64)
		if got, err := parseNumber([]byte(text), '.'); err != nil || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%s: got %v, %v", text, got, err)
		}
	}
}
