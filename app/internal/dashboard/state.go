package dashboard

import (
	"github.com/psimesh/psimesh/agent/fault"
	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/coordinator/schedule"
	"github.com/psimesh/psimesh/internal/format"
)

// runView is a run as the dashboard asks about it. The scripts in assets/ declare the same shapes.
type runView interface {
	folder() string
	state() state
	network() network
	roster() (result.Roster, error)
	// figures returns the drawings that are newer than the version that a tab has.
	figures(have int) figures
	// all returns the figures that those were drawn from.
	all() []*figure.Figure
}

type state struct {
	Title    string        `json:"title"`
	Folder   string        `json:"folder"`
	Live     bool          `json:"live"`
	Headline string        `json:"headline"`
	Rows     report.Rows   `json:"rows"`
	Faults   []listedFault `json:"faults"` // those that have not ended
	// Cause says why the run is held up, if it is.
	Cause      string           `json:"cause,omitempty"`
	Agents     agents           `json:"agents"`
	Comparison *comparisonState `json:"comparison,omitempty"`
	// Report is the address of report.html, where this server has one to offer.
	Report string `json:"report,omitempty"`
	report.Progress
}

type listedFault struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// faultsAfter returns those that have not ended by a round.
func faultsAfter(s *schedule.Schedule, round int) []listedFault {
	listed := []listedFault{}
	windows, sections := s.Describe()
	for i, w := range windows {
		if w.Disabled || w.To != 0 && w.To <= round {
			continue
		}
		text := w.String()
		if describer, ok := sections[i].Value.(fault.Describer); ok {
			text += ": " + describer.Describe()
		}
		listed = append(listed, listedFault{w.Name, format.Printable(text)})
	}
	return listed
}

func printable(rows report.Rows) report.Rows {
	escaped := make(report.Rows, len(rows))
	for i, row := range rows {
		escaped[i] = report.Row{Label: rows.Heading(i), Text: format.Printable(row.Text), Tone: row.Tone}
	}
	return escaped
}

// network tells where the network's figure can be clicked, from its upper left corner.
type network struct {
	Width    float64   `json:"width"`
	Height   float64   `json:"height"`
	Radius   float64   `json:"radius"`
	Directed bool      `json:"directed"`
	Agents   []hotspot `json:"agents"`
	Links    [][2]int  `json:"links"`
}

type hotspot struct {
	Name  string  `json:"name"`
	Label string  `json:"label"`
	X     float64 `json:"x"`
	Y     float64 `json:"y"`
}

func networkOf(n *figure.Network) network {
	overlay := network{n.Width, n.Height, n.Radius, n.Directed, []hotspot{}, [][2]int{}}
	for k, p := range n.Points {
		overlay.Agents = append(overlay.Agents, hotspot{n.Names[k], format.Printable(n.Names[k]), p.X, n.Height - p.Y})
	}
	for _, l := range n.Links {
		overlay.Links = append(overlay.Links, [2]int{l.From, l.To})
	}
	return overlay
}
