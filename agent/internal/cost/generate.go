package cost

import (
	"cmp"
	"math"
	"strconv"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/proto/section"
)

// Generated is a data set of Gaussian clusters, whose centres are standard normal.
// With several clusters to a class, no linear model separates the classes.
type Generated struct {
	Rows     int     `json:"rows" min:"2" required:"true" doc:"the number of rows"`
	Features int     `json:"features" min:"1" max:"2000000" required:"true" doc:"the number of features"`
	Classes  int     `json:"classes" min:"2" max:"10000" required:"true" doc:"the number of classes"`
	Clusters int     `json:"clusters,omitempty" min:"1" max:"1000" doc:"Gaussian clusters in each class; 1 if not set"`
	Spread   float64 `json:"spread,omitempty" above:"0" doc:"their standard deviation, where their centres have 1; 1 if not set"`
}

func (d *dataset) generate(setting learn.Setting) error {
	g, r := d.Generate, setting.Rand("generate", 0)
	if float64(g.Rows)*float64(g.Features+1) > MaxValues {
		return section.Errorf("rows", "the data set would have more than the limit of %d numbers", MaxValues)
	}
	d.table = &table{}
	for j := range g.Features {
		d.table.columns = append(d.table.columns, column{name: "x" + strconv.Itoa(j)})
	}
	centres := make([][]float64, min(g.Classes*max(g.Clusters, 1), g.Rows))
	for i := range centres {
		for range g.Features {
			centres[i] = append(centres[i], r.NormFloat64())
		}
	}
	cells, spread := make([]float64, 1+g.Features), cmp.Or(g.Spread, 1)
	for row := range g.Rows {
		cluster := row % len(centres)
		cells[0] = float64(d.classes.number(strconv.Itoa(cluster % g.Classes)))
		for j, centre := range centres[cluster] {
			cells[1+j] = math.FMA(spread, r.NormFloat64(), centre)
		}
		d.table.add(row, cells)
	}
	d.lines = make([]int32, g.Rows)
	d.firstRows = g.Rows
	return d.layOutFeatures()
}
