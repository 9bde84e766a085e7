package report

import (
	"fmt"

	"github.com/psimesh/psimesh/coordinator/score"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/observer/estimate"
)

// Tomography says what an observer found, beside the paper's Granger estimate. The report may be nil.
func Tomography(t *score.Report) (rows Rows) {
	if t == nil {
		return nil
	}
	const label = "tomography"
	tone := Plain
	if t.Verdict != estimate.Conclusive {
		tone = Doubt
	}
	rows.Add(label, tone, "%s, from %s samples of %s", t.Verdict, Number(t.Samples), format.Count(t.Taps, "tap"))
	if t.Reason != "" {
		rows.Add(label, tone, "%s", t.Reason)
	}
	if t.SamplesNeeded > 0 {
		rows.Add(label, tone, "about %s samples would settle it", Number(t.SamplesNeeded))
	}
	if t.SkippedRounds > 0 {
		rows.Add(label, Plain, "gaps cost it %s", format.Count(t.SkippedRounds, "round"))
	}
	if t.Samples == 0 {
		return rows
	}
	rows.Add(label, Plain, "%s: %s", t.Estimator, scores(t.Scores))
	if t.Estimator != "granger" {
		rows.Add(label, Plain, "granger, for comparison: %s", scores(t.Granger))
	}
	if g := t.Granger; t.Theorem.Gap != 0 && g.Gap.Known {
		rows.Add(label, Plain, "granger's gap is %.3f and its bias %.3f; Theorem 1 gives %.3f and %.3f", g.Gap.Value, g.Bias.Value, t.Theorem.Gap, t.Theorem.Bias)
	}
	var changes []string
	for _, c := range t.Changes {
		changes = append(changes, change(c))
	}
	rows.list("changes", changes)
	return rows
}

func scores(s score.Scores) string {
	text := format.Count(s.Links, "link")
	if s.FalseLinks.Known {
		text += fmt.Sprintf(", %.0f false, %.0f missed", s.FalseLinks.Value, s.MissedLinks.Value)
	}
	if s.AUC.Known {
		text += fmt.Sprintf(", AUC %.4f", s.AUC.Value)
	}
	if s.WeightError.Known {
		text += fmt.Sprintf(", weights off by %.1f%%", 100*s.WeightError.Value)
	}
	return text
}

func change(c score.Change) string {
	what := "the link from " + format.Quote(c.From) + " to " + format.Quote(c.To) + " " + c.Kind
	switch c.Kind {
	case estimate.Silent:
		what = "agent " + format.Quote(c.Agent) + " fell silent"
	case estimate.Returned:
		what = "agent " + format.Quote(c.Agent) + " returned"
	}
	return fmt.Sprintf("about round %d, %s", c.Round, what)
}
