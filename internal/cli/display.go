package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap/zapcore"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/launch"
	"github.com/psimesh/psimesh/internal/logs"
	"github.com/psimesh/psimesh/internal/report"
	"github.com/psimesh/psimesh/proto/section"
)

const (
	storyLevel = "story"
	noPage     = "off"
	anyPort    = "127.0.0.1:0"
)

// viewFlags say how runs are shown while they go on.
type viewFlags struct{ page, pageURL, logLevel string }

func (f *viewFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.page, "page", anyPort, "serve the live page and /metrics at `ADDR`, or off; port 0 is any free one")
	flags.StringVar(&f.pageURL, "page-url", "", "the page's `URL` as browsers see it, behind a port mapping or a proxy")
	flags.StringVar(&f.logLevel, "log-level", storyLevel, "print the logs from this `LEVEL` up: debug, info, story, warn or error")
}

// parseLevel reads the name of a level. Others are the further names that a flag takes.
func parseLevel(name string, others ...string) (zapcore.Level, error) {
	names := []string{"debug", "info", "warn", "error"}
	level, err := zapcore.ParseLevel(strings.ToLower(name))
	if err != nil || !slices.Contains(names, level.String()) {
		return 0, section.Unknown("log level", name, append(names, others...))
	}
	return level, nil
}

// display shows a command's runs on stderr.
type display struct {
	*app
	logs    *logs.Hub
	console *logs.Console
	screen  *screen
	// caption, if set, stands for the opening block of the next run, as one line.
	caption string
}

func (a *app) newDisplay(flags *viewFlags) (*display, error) {
	d := &display{app: a, screen: &screen{out: a.stderr}}
	d.console = &logs.Console{Out: d.screen, Paint: logs.PaintFor(a.stderr), Show: (&story{}).tells}
	if flags.logLevel != storyLevel {
		level, err := parseLevel(flags.logLevel, storyLevel)
		if err != nil {
			return nil, err
		}
		d.console.Show = func(e *logs.Entry) bool { return e.Level >= level }
	}
	d.logs = &logs.Hub{Console: d.console}
	return d, nil
}

func (d *display) close() { _ = d.console.Sync() }

func (d *display) watch(live *launch.Live) (stop func()) {
	_ = d.console.Sync()
	captioned := d.caption != ""
	if captioned {
		fmt.Fprintln(d.screen, format.Printable(d.caption))
	} else {
		rows := report.Setting(live.Plan)
		rows.Add("folder", report.Plain, "%s", live.Folder.Dir)
		_ = printRows(d.stderr, rows)
		fmt.Fprintln(d.screen)
	}
	stopProgress := d.screen.follow(func() report.Progress { return report.ProgressOf(live.Snapshot(), live.Plan.Optimum != nil) })
	return func() {
		stopProgress()
		_ = d.console.Sync()
	}
}

// story picks the lines that tell what happens to a run: the coordinator's, and
// anyone's warnings. Of a kind that comes thick and fast, as under churn, it tells only a few.
type story struct {
	since time.Time
	told  map[string]int
}

func (s *story) tells(e *logs.Entry) bool {
	const most, period = 8, 10 * time.Second
	// The summary tells how the run ended.
	if e.Level < zapcore.WarnLevel && (e.Level < zapcore.InfoLevel || e.Role != logs.Coordinator || strings.HasPrefix(e.Message, "the run is ")) {
		return false
	}
	if e.Event == "" {
		return true
	}
	if time.Since(s.since) > period {
		s.since, s.told = time.Now(), map[string]int{}
	}
	if s.told[e.Event]++; s.told[e.Event] == most {
		e.Message += "; `psimesh logs` has any more like this"
	}
	return s.told[e.Event] <= most
}
