package cli

import (
	"github.com/psimesh/psimesh/coordinator/planner"
	"github.com/psimesh/psimesh/coordinator/result"
)

func (a *app) printSummary(s *result.Summary) error { return a.printJSON(s) }

func (a *app) printPreview(p *planner.Plan) error { return a.printJSON(result.Preview(p)) }
