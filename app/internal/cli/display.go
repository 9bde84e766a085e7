package cli

import (
	"fmt"
	"net/http"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/psimesh/psimesh/app/internal/dashboard"
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/logs"
)

const (
	storyLevel     = "story"
	dashboardOff   = "off"
	anyPort        = "127.0.0.1:0"
	dashboardEvent = "page"
)

// dashboardFlags say where the dashboard is served.
type dashboardFlags struct{ address, publicURL string }

func (f *dashboardFlags) register(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVar(&f.address, "page", anyPort, usage)
	cmd.Flags().StringVar(&f.publicURL, "page-url", "", "the dashboard's `URL` as browsers see it, behind a port mapping or a proxy")
}

// serve returns nil if the dashboard is off.
func (f *dashboardFlags) serve(handler http.Handler) (*dashboard.Server, error) {
	if f.address == dashboardOff {
		return nil, nil
	}
	return dashboard.Serve(f.address, f.publicURL, handler)
}

// viewFlags say how runs are shown while they go on.
type viewFlags struct {
	dashboardFlags
	logLevel string
}

func (f *viewFlags) register(cmd *cobra.Command) {
	f.dashboardFlags.register(cmd, "serve the dashboard and /metrics at `ADDR`, or off; port 0 is any free one")
	registerLogFormat(cmd)
	cmd.Flags().StringVar(&f.logLevel, "log-level", storyLevel, "print the logs from this `LEVEL` up: debug, info, story, warn or error")
}

// display shows a command's runs on stderr.
type display struct {
	*app
	logs    *logs.Hub
	console *logs.Console
	screen  *screen
	live    dashboard.Live
	server  *dashboard.Server
	opened  bool
	// caption, if set, stands for the opening block of the next run, as one line.
	caption string
}

func (a *app) newDisplay(flags *viewFlags) (*display, error) {
	d := &display{app: a, screen: &screen{out: a.stderr}}
	d.console = &logs.Console{Out: d.screen, Paint: logs.PaintFor(a.stderr), Show: (&storyFilter{}).keeps, JSON: a.jsonLog != nil}
	if flags.logLevel != storyLevel {
		level, err := logs.ParseLevel(flags.logLevel, storyLevel)
		if err != nil {
			return nil, err
		}
		d.console.Show = func(e *logs.Entry) bool { return e.Level >= level }
	}
	d.logs = &logs.Hub{Console: d.console}
	var err error
	d.server, err = flags.serve(d.live.Handler())
	return d, err
}

func (d *display) close() {
	d.live.End()
	d.server.Close()
	_ = d.console.Sync()
}

func (d *display) watch(live *launch.Live) (stop func()) {
	stopShowing := d.live.Show(live)
	_ = d.console.Sync()
	d.open(live)
	stopProgress := d.screen.follow(live.Progress)
	return func() {
		stopShowing()
		stopProgress()
		_ = d.console.Sync()
		if d.caption == "" {
			d.screen.endParagraph()
		}
	}
}

// finished tells of a run that is over before it could be watched.
func (d *display) finished(caption string) {
	_ = d.console.Sync()
	fmt.Fprintln(d.screen, format.Printable(caption))
}

// open prints the opening block. The dashboard's address serves all of a command's runs, and is printed once.
func (d *display) open(live *launch.Live) {
	var rows report.Rows
	if d.caption == "" {
		rows = report.Setting(live.Plan)
		rows.Add("folder", report.Plain, "%s", live.Folder.Dir)
	}
	if d.server != nil {
		// Others may read the log, so the token goes to the terminal alone.
		live.Log.Info("serving the dashboard", zap.String("url", d.server.Address()), zap.String("event", dashboardEvent))
		if !d.opened {
			rows.Add("dashboard", report.Good, "%s", d.server.URL())
			rows = append(rows, thingsToTry(live)...)
		}
	}
	d.opened = true
	if rows != nil {
		_ = printRows(d.stderr, rows)
		fmt.Fprintln(d.stderr)
	}
	if d.caption != "" {
		fmt.Fprintln(d.screen, format.Printable(d.caption))
	}
}
