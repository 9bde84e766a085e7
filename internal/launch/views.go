package launch

import "github.com/psimesh/psimesh/coordinator/result"

func writeViews(Experiment, result.Outcome, *result.Summary) error { return nil }
