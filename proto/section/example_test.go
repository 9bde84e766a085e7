package section_test

import (
	"fmt"

	"github.com/psimesh/psimesh/proto/section"
)

type coin struct {
	Heads float64 `json:"heads" min:"0" max:"1" doc:"the chance of heads"`
}

// A kind's defaults are what New returns, and its keys are laid over them.
func ExampleTable() {
	kinds := section.Table[*coin]{{Name: "coin", Doc: "a coin", New: func() *coin { return &coin{Heads: 0.5} }}}
	fair, _ := kinds.Choose("coin")
	bent, _ := kinds.Unpack(section.Packed{Kind: "coin", JSON: []byte(`{"heads": 0.9}`)})
	fmt.Println(fair.Value.Heads, bent.Heads)
	// Output: 0.5 0.9
}
