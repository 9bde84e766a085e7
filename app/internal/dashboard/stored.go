package dashboard

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/psimesh/psimesh/app/internal/figure"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/format"
)

// storedRun is the folder of a run that this process does not carry out, for the length of one request.
type storedRun struct {
	dir       string
	reportURL string
	read      func() (*report.Run, error)
}

func newStoredRun(dir, reportURL string) storedRun {
	return storedRun{dir, reportURL, sync.OnceValues(func() (*report.Run, error) { return report.ReadRun(dir) })}
}

func (r storedRun) folder() string                 { return r.dir }
func (r storedRun) roster() (result.Roster, error) { return result.ReadRoster(r.dir) }

func (r storedRun) state() state {
	summary := summaryOf(r.dir)
	s := state{Title: format.Printable(r.dir), Folder: r.dir, Headline: summary.Status, Faults: []listedFault{}}
	rows := report.Rows{{Label: "run", Text: summary.Error, Tone: report.Doubt}}
	if summary.Format > 0 {
		rows = report.Results(summary)
		if run, err := r.read(); err == nil {
			rows = append(run.Setting, rows...)
			s.Agents = r.agents(run.AgentErrors)
		} else {
			rows.Add("figures", report.Bad, "%v", err)
		}
	}
	if _, err := os.Stat(filepath.Join(r.dir, result.ReportFile)); err == nil {
		s.Report = r.reportURL
	}
	s.Rows = printable(rows)
	return s
}

// agents leaves out what a damaged folder cannot tell.
func (r storedRun) agents(errors []float64) agents {
	roster, err := r.roster()
	if err != nil {
		return agents{}
	}
	hosts, _ := result.ReadHostCount(r.dir)
	return agentsOf(roster.Graph.Names, errors, hosts, nil)
}

func (r storedRun) network() network {
	run, err := r.read()
	if err != nil { // state tells of it
		return networkOf(&figure.Network{})
	}
	return networkOf(run.Network)
}

func (r storedRun) all() []*figure.Figure {
	run, err := r.read()
	if err != nil {
		return nil
	}
	return run.Figures()
}

func (r storedRun) figures(have int) figures {
	if _, err := r.read(); err != nil || have > 0 {
		return figures{have, []drawing{}}
	}
	return figures{1, drawAll(r.all())}
}
