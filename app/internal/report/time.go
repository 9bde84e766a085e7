package report

import (
	"fmt"
	"strings"

	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
)

// seconds writes a time to four digits.
func seconds(t float64) string {
	if t < 1 && t > 0 {
		return fmt.Sprintf("%.4g ms", 1000*t)
	}
	if t >= 1e4 {
		return fmt.Sprintf("%.0f s", t)
	}
	return fmt.Sprintf("%.4g s", t)
}

func (r *Rows) roundTime(t *planner.RoundTime) {
	if t == nil {
		return
	}
	r.Add("round", Plain, "takes %s, without faults", seconds(t.Seconds))
	for _, bound := range t.Bounds {
		var names []string
		for _, name := range bound.Agents {
			names = append(names, format.Quote(name))
		}
		what := map[string]string{
			"link": "the link between ", "compute": "the computing of agent ", "uplink": "the uplink of agent ", "downlink": "the downlink of agent ", "pace": "the pace",
		}[bound.Kind]
		r.Add("bound by", Plain, "%s%s, for %s of it", what, strings.Join(names, " and "), seconds(bound.Seconds))
	}
}

func (r *Rows) goal(g *result.Goal) {
	if g == nil {
		return
	}
	if !g.Reached {
		r.Add("goal", Doubt, "%s was not reached", g.Want)
		return
	}
	text := fmt.Sprintf("%s was reached in round %d", g.Want, g.Round)
	if g.AfterRound != nil {
		text = fmt.Sprintf("%s was reached in rounds %d to %d", g.Want, *g.AfterRound+1, g.Round)
	}
	if g.AfterSeconds != nil {
		text += fmt.Sprintf(", between %s and %s", seconds(*g.AfterSeconds), seconds(g.Seconds))
	} else if g.Seconds > 0 {
		text += ", at " + seconds(g.Seconds)
	}
	if *g.Kept {
		r.Add("goal", Plain, "%s", text)
	} else {
		r.Add("goal", Doubt, "%s, but does not hold at the end", text)
	}
}
