package cli

import (
	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/deploy/compose"
	"github.com/psimesh/psimesh/examples"
)

// thingsToTry returns rows for the opening block of the tour, under Compose.
func thingsToTry(live *launch.Live) (rows report.Rows) {
	if !compose.Inside() || live.Plan.Scenario.Name() != examples.Tour {
		return nil
	}
	const inside = "docker compose exec coordinator psimesh "
	first, liar := live.Plan.Names[0], live.Plan.Names[len(live.Plan.Names)-1]
	host := compose.Stack{Agents: live.Plan.Names, Hosts: live.Snapshot().Placement.Hosts}.FirstHost()
	for _, thing := range [][2]string{
		{"Open the dashboard. Then, in a second terminal, make an agent lie for ten seconds:", inside + "fault add byzantine agents=" + liar + " --for 250"},
		{"See what one agent hears in each round, until Ctrl-C:", inside + "logs --trace " + first},
		{"Kill a host. The run goes back to a checkpoint, and its result stays the same:", "docker compose restart -t 0 " + host},
	} {
		rows.Add("try", report.Plain, "%s", thing[0])
		rows.Add("try", report.Good, "    %s", thing[1])
	}
	return rows
}
