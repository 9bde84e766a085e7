package launch

import (
	"os"

	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/coordinator/result"
)

// writeViews keeps what `view` shows, and draws the figures and the report.
func writeViews(x Experiment, o result.Outcome, s *result.Summary) error {
	run := report.NewRun(x.Plan).At(x.Plan, o.Curve, o.AgentErrors, o.Timing)
	run.Setting, run.Tomography = report.Setting(x.Plan), s.Tomography
	if err := x.Folder.Write(result.ViewFile, run.Encode); err != nil || x.SkipFigures {
		return err
	}
	scenario, err := os.ReadFile(x.Folder.Path(result.ScenarioFile))
	if err != nil {
		return err
	}
	return run.Document(s, scenario).Write(x.Folder.Dir)
}
