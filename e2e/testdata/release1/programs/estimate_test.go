package programs_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/psimesh/psimesh/observer/estimate"
	"github.com/psimesh/psimesh/proto/plan"
)

func Example() {
	tomograph, err := estimate.NewTomograph(plan.Observer{
		Names: []string{"rain", "river", "stocks"}, Dims: []int{1, 1, 1}, Trials: 1,
		Taps: plan.TapsPsi, Estimator: estimate.Auto, Level: 0.001, Recorded: true, Directed: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	noise := rand.New(rand.NewPCG(1, 1)).NormFloat64
	var rain, river, stocks float64
	for day := range 5000 {
		rain, river, stocks = noise(), 0.8*river+0.5*rain+noise(), stocks+noise()
		tomograph.Add(day, [][]float64{{rain}, {river}, {stocks}}, nil)
	}
	r := tomograph.Result()
	for _, p := range r.Pairs {
		if p.Linked {
			fmt.Printf("%s → %s: %.1f, %s\n", r.Names[p.From], r.Names[p.To], p.Weight, r.Verdict)
		}
	}
	// Output: rain → river: 0.5, conclusive
}
