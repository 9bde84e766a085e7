package page

import (
	"bytes"
	"net/url"
	"path/filepath"
	"strconv"

	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/logs"
)

// shown is a run as the page asks about it. The scripts in assets/ declare the same shapes.
type shown interface {
	folder() string
	state() state
	network() network
	// figures returns the drawings that are newer than the version that a tab has.
	figures(have int) figures
}

type state struct {
	Title    string      `json:"title"`
	Folder   string      `json:"folder"`
	Live     bool        `json:"live"`
	Headline string      `json:"headline"`
	Rows     report.Rows `json:"rows"`
	Faults   []fault     `json:"faults"` // those that have not ended
	report.Progress
}

type fault struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func printable(rows report.Rows) report.Rows {
	shown := make(report.Rows, len(rows))
	for i, row := range rows {
		shown[i] = report.Row{Label: rows.Heading(i), Text: format.Printable(row.Text), Tone: row.Tone}
	}
	return shown
}

type figures struct {
	Version  int              `json:"version"`
	Drawings []report.Drawing `json:"drawings"`
}

// network tells where the network's figure can be clicked, from its upper left corner.
type network struct {
	Width    float64  `json:"width"`
	Height   float64  `json:"height"`
	Radius   float64  `json:"radius"`
	Directed bool     `json:"directed"`
	Agents   []spot   `json:"agents"`
	Links    [][2]int `json:"links"`
}

type spot struct {
	Name  string  `json:"name"`
	Label string  `json:"label"`
	X     float64 `json:"x"`
	Y     float64 `json:"y"`
}

func networkOf(n *figure.Network) network {
	spots := network{n.Width, n.Height, n.Radius, n.Directed, []spot{}, [][2]int{}}
	for k, p := range n.Points {
		spots.Agents = append(spots.Agents, spot{n.Names[k], format.Printable(n.Names[k]), p.X, n.Height - p.Y})
	}
	for _, l := range n.Links {
		spots.Links = append(spots.Links, [2]int{l.From, l.To})
	}
	return spots
}

type logLines struct {
	Lines []logLine `json:"lines"`
	Next  int64     `json:"next"`
	More  bool      `json:"more"`
}

type logLine struct {
	Level string `json:"level"`
	Text  string `json:"text"`
}

// readLog filters the next stretch of a log, and returns no more lines than a tab keeps.
func readLog(dir string, query url.Values) (logLines, error) {
	const chunks, mostLines = 8, 300
	q := logs.Query{Agents: query["agent"], Roles: query["role"], Level: query.Get("level"), Rounds: query.Get("rounds"), Include: query.Get("grep")}
	filter, err := q.Filter()
	if err != nil {
		return logLines{}, err
	}
	chunk, kept := logs.Chunk{More: true}, []*logs.Entry{}
	chunk.Next, _ = strconv.ParseInt(query.Get("offset"), 10, 64) // else from the start
	for i := 0; i < chunks && chunk.More; i++ {
		if chunk, err = logs.ReadChunk(filepath.Join(dir, result.LogsFile), chunk.Next); err != nil {
			return logLines{}, err
		}
		for line := range bytes.Lines(chunk.Lines) {
			if e := logs.Parse(line); filter.Keeps(e) {
				kept = append(kept, e)
			}
		}
	}
	answer := logLines{[]logLine{}, chunk.Next, chunk.More}
	for _, e := range kept[max(len(kept)-mostLines, 0):] {
		answer.Lines = append(answer.Lines, logLine{e.Level.String(), e.Text(false)})
	}
	return answer, nil
}
