package figure

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/observer/estimate"
)

const (
	granger = "granger"
	// maxDots is how many pairs the sorted entries show of each class.
	maxDots = 600
	// maxCircledTaps is the most that are drawn as a graph, and not as a matrix.
	maxCircledTaps = 32
	halfWidth      = panelWidth * 0.8
)

// Tomography draws what an observer found, with the truth where the report has
// one. It returns nothing for a report that is nil or has no samples.
func Tomography(r *score.Report) []*Figure {
	if r == nil || r.Result == nil || r.Samples == 0 {
		return nil
	}
	figures := []*Figure{sortedEntries(r), recoveredGraph(r)}
	if len(r.History) > 1 {
		figures = append(figures, againstSamples(r))
	}
	return figures
}

// sortedEntries is Figure 3 of Matta, Santos and Sayed.
func sortedEntries(r *score.Report) *Figure {
	drawings := []func(draw.Canvas){entries(r, r.Estimator, r.Result.Pairs).draw}
	if r.Estimator != granger && len(r.Result.Granger.Pairs) > 0 {
		drawings = append(drawings, entries(r, granger, r.Result.Granger.Pairs).draw)
	}
	caption := "Each dot is an ordered pair of taps, in the order of the estimates."
	if r.Truth != nil {
		caption = "Each dot is an ordered pair of taps: first the unlinked, then the linked."
	}
	return panels(halfWidth, panelHeight-40, drawings...).named("sorted-entries", "Estimated weights", caption)
}

func entries(r *score.Report, estimator string, pairs []estimate.Pair) Chart {
	chart := Chart{X: Axis{Label: "ordered pair"}, Y: Axis{Label: "weight"}, Heading: estimator + ":"}
	scale := cmp.Or(r.Scale, 1)
	if r.Scale > 0 {
		chart.Y.Label = "weight × Np"
	}
	truth := func(i int) score.Truth {
		if r.Truth == nil {
			return score.Truth{Linked: pairs[i].Linked}
		}
		return r.Truth[i]
	}
	var classes [2][]int
	for i, p := range pairs {
		if p.Samples > 0 && truth(i).Linked {
			classes[1] = append(classes[1], i)
		} else if p.Samples > 0 {
			classes[0] = append(classes[0], i)
		}
	}
	dots := [2]Series{{Name: "unlinked", mark: asDots, colour: sky}, {Name: "linked", mark: asDots, colour: green}}
	wrong := Series{Name: "misjudged", mark: asCrosses, colour: vermilion}
	weights := Series{Name: "true", colour: black}
	for class, members := range classes {
		slices.SortFunc(members, func(a, b int) int {
			if truth(a).Weight.Known {
				return cmp.Or(cmp.Compare(truth(a).Weight.Value, truth(b).Weight.Value), a-b)
			}
			return cmp.Compare(pairs[a].Weight, pairs[b].Weight)
		})
		for place, i := range members {
			x := float64(class*len(classes[0]) + place + 1)
			dots[class].add(x, scale*pairs[i].Weight)
			if pairs[i].Linked != truth(i).Linked {
				wrong.add(x, scale*pairs[i].Weight)
			}
			if w := truth(i).Weight; w.Known {
				weights.add(x, scale*w.Value)
			}
		}
		if weights.X != nil {
			weights.add(math.NaN(), math.NaN()) // no line joins the classes
		}
	}
	if t := r.Theorem; estimator == granger && t.Gap != 0 {
		dots[0].Theory, dots[1].Theory = []float64{t.Bias}, []float64{t.Bias + t.Gap}
	}
	chart.Series = []Series{dots[0].sample(maxDots), dots[1].sample(maxDots), wrong.sample(maxDots), weights}
	return chart
}

// sample keeps about so many points: of each stretch the lowest and the highest, which decide whether there is a gap.
func (s Series) sample(most int) Series {
	if len(s.X) <= most {
		return s
	}
	xs, ys := s.X, s.Y
	stride := 2*len(s.X)/most + 1
	s.X, s.Y = nil, nil
	for start := 0; start < len(xs); start += stride {
		stretch := ys[start:min(start+stride, len(ys))]
		for _, y := range []float64{slices.Min(stretch), slices.Max(stretch)} {
			s.add(xs[start+max(slices.Index(stretch, y), 0)], y)
		}
	}
	return s
}

func recoveredGraph(r *score.Report) *Figure {
	actual, found := layer{style: pen(grey, 0.6)}, layer{name: "found", style: pen(blue, 0.6)}
	spurious := layer{name: "false", style: pen(vermilion, 1.3)}
	missed := layer{name: "missed", style: pen(orange, 1.3, 3, 2)}
	isTrue := func(from, to int) bool { return r.Truth != nil && r.Truth[estimate.PairIndex(r.Taps, from, to)].Linked }
	for _, p := range r.Result.Distinct(&r.Result.Estimate) {
		link := graph.Link{From: p.From, To: p.To}
		linked := isTrue(p.From, p.To) || !r.Result.Directed && isTrue(p.To, p.From)
		if linked {
			actual.links = append(actual.links, link)
		}
		switch {
		case p.Linked && (linked || r.Truth == nil):
			found.links = append(found.links, link)
		case p.Linked:
			spurious.links = append(spurious.links, link)
		case linked:
			missed.links = append(missed.links, link)
		}
	}
	drawings := []func(draw.Canvas){amongTaps(r.Result, "recovered by "+r.Estimator+":", found, missed, spurious)}
	if r.Truth != nil {
		drawings = slices.Insert(drawings, 0, amongTaps(r.Result, "true", actual))
	}
	caption := ""
	if r.Verdict != estimate.Conclusive {
		caption = "The verdict is " + r.Verdict + ": " + r.Reason + "."
	}
	return panels(halfWidth, panelHeight, drawings...).named("recovered-graph", "Links among the taps", caption)
}

// amongTaps draws a few taps on a circle, and many as a matrix.
func amongTaps(r *estimate.Result, heading string, layers ...layer) func(draw.Canvas) {
	keys := []legendEntry{{text: heading}}
	for _, l := range layers {
		switch {
		case l.name == "" || l.links == nil:
		case len(r.Names) > maxCircledTaps:
			keys = append(keys, dotEntry(l.name, l.style.Color))
		default:
			keys = append(keys, lineEntry(l.name, l.style))
		}
	}
	return func(c draw.Canvas) {
		c = legend(draw.Crop(c, 36, -36, 0, 0), keys)
		if len(r.Names) > maxCircledTaps {
			linkMatrix(c, len(r.Names), r.Directed, layers...)
			return
		}
		directions, radius := circle(len(r.Names)), float64(c.Size().Y)/2-14
		n := &Network{Directed: r.Directed, Radius: 3}
		for _, d := range directions {
			n.Points = append(n.Points, r2.Add(r2.Vec{X: float64(c.Center().X), Y: float64(c.Center().Y)}, r2.Scale(radius, d)))
		}
		for _, l := range layers {
			n.strokeLinks(c, l.style, l.links)
		}
		for k, d := range directions {
			fill(c, black, disc(n.at(k), 3))
			outwards := text.XAlignment(min(max(3*d.X, -1), 1)-1) / 2
			c.FillText(textStyle(smallText, outwards), n.at(k).Add(vg.Point{X: vg.Length(6 * d.X), Y: vg.Length(9 * d.Y)}), label(r.Names[k], 12))
		}
	}
}

func againstSamples(r *score.Report) *Figure {
	chart := func(y Axis, pick func(score.Errors) score.Figure) func(draw.Canvas) {
		var series []Series
		add := func(estimator string, samples int, errors score.Errors) {
			i := slices.IndexFunc(series, func(s Series) bool { return s.Name == estimator })
			if i < 0 {
				i = len(series)
				series = append(series, Series{Name: estimator, mark: asMarkers})
			}
			value := math.NaN()
			if f := pick(errors); f.Known {
				value = 100 * f.Value
			}
			series[i].add(float64(samples), value)
		}
		for _, p := range r.History {
			add(cmp.Or(p.Estimator, r.Estimator), p.Samples, p.Errors)
			if r.Estimator != granger {
				add(granger, p.Samples, p.Granger)
			}
		}
		return Chart{X: Axis{Label: "samples", Log: true}, Y: y, Series: series}.draw
	}
	title := "Error against samples"
	y := Axis{Label: "pairs misjudged (%)", Include: []float64{0, 1}}
	pick := func(e score.Errors) score.Figure { return e.Wrong }
	if r.Truth == nil {
		title, y.Label = "Links against samples", "pairs taken for links (%)"
		pick = func(e score.Errors) score.Figure { return score.Figure{Value: e.Linked, Known: true} }
	}
	drawings := []func(draw.Canvas){chart(y, pick)}
	if r.WeightError.Known {
		drawings = append(drawings, chart(Axis{Label: "error of the weights (%)", Log: true}, func(e score.Errors) score.Figure { return e.WeightError }))
	}
	return panels(halfWidth, panelHeight-70, drawings...).named("error-against-samples", title, "")
}
