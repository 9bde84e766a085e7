package figure

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/psimesh/psimesh/coordinator/scenario"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/curve"
	"github.com/psimesh/psimesh/proto/plan"
)

// Scored is one line of each chart of scores: the mean of its curves, which differ in their seed.
type Scored struct {
	Name   string
	Curves []curve.Curve
	Clock  Clock
}

// ScoreLabel returns a column's name as words.
func ScoreLabel(name string) string {
	return strings.ReplaceAll(strings.Replace(name, "held_out", "held-out", 1), "_", " ")
}

var notInFileNames = regexp.MustCompile(`[^a-z0-9]+`)

// Scores draws a task's own figures and the disagreement against rounds, and the
// leading figure against bytes too. Without figures of the task's it draws nothing.
func Scores(lines []Scored, faults []schedule.Window, heading string, options scenario.Plot) (figures []*Figure) {
	var all curve.Curve
	for _, l := range lines {
		all = append(all, l.Curves[0]...)
	}
	leading := all.LeadingScore()
	if leading == "" {
		return nil
	}
	others := slices.DeleteFunc(all.ScoreNames(), func(name string) bool { return name == leading || name == plan.LinkBytes })
	files := map[string]bool{"network": true, "learning-curve": true}
	for i, name := range append([]string{leading}, others...) {
		label := ScoreLabel(name)
		file := strings.Trim(notInFileNames.ReplaceAllString(strings.ToLower(name), "-"), "-")
		if file == "" || files[file] {
			file += "score-" + strconv.Itoa(i)
		}
		files[file] = true
		chart := Chart{X: roundsAxis(), Y: Axis{Label: label, Log: name == plan.Disagreement}, Faults: faults, Heading: heading}.With(options)
		for _, l := range lines {
			chart.Series = append(chart.Series, l.series(name))
		}
		caption := strings.TrimSpace(scoreMeaning(name) + " " + Bands(chart.Series))
		title := strings.ToUpper(label[:1]) + label[1:]
		if label[0] >= 0x80 {
			title = label
		}
		figures = append(figures, chart.Figure(file, title, caption))
		if name == leading {
			const meaning = "Bytes are the payload of one trial on the links in use. "
			figures = append(figures, againstScoredBytes(chart, lines).Figure(file+"-against-bytes", title+" against bytes", meaning+caption))
		}
	}
	return figures
}

func scoreMeaning(name string) string {
	switch name {
	case plan.Disagreement:
		return "The mean squared distance of the agents' estimates from their mean."
	case "loss":
		return "The mean of each agent's loss on its own rows."
	}
	return "The mean over the agents that are up and honest."
}

// series has the rounds in which all the curves have the figure.
func (l Scored) series(name string) Series {
	byRound := map[float64][]float64{}
	for _, c := range l.Curves {
		rounds, values := c.Scored(name)
		for i, round := range rounds {
			byRound[round] = append(byRound[round], values[i])
		}
	}
	s, seeds := Series{Name: l.Name, Clock: l.Clock}, len(l.Curves)
	rounds, _ := l.Curves[0].Scored(name)
	perDeviation := StudentT95(seeds) / math.Sqrt(float64(seeds))
	for _, round := range rounds {
		if len(byRound[round]) < seeds {
			continue
		}
		mean, deviation := stat.MeanStdDev(byRound[round], nil)
		if seeds > 1 {
			s.AddInterval(round, mean, perDeviation*deviation)
		} else {
			s.add(round, mean)
		}
	}
	return s
}

func againstScoredBytes(chart Chart, lines []Scored) Chart {
	var sent []Series
	for _, l := range lines {
		sent = append(sent, l.series(plan.LinkBytes))
	}
	return chart.againstBytes(func(i int, round float64) float64 {
		if at, found := slices.BinarySearch(sent[i].X, round); found {
			return sent[i].Y[at]
		}
		return math.NaN()
	})
}
