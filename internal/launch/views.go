package launch

import (
	"github.com/psimesh/psimesh/coordinator/result"
	"github.com/psimesh/psimesh/internal/report"
)

func writeViews(x Experiment, o result.Outcome, _ *result.Summary) error {
	return x.Folder.Write(report.RunFile, (&report.Run{Curve: o.Curve}).Encode)
}
