//go:build unix

package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
)

func TestTheTourHasAFaultARepairAndAVerdict(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.start("check", "tour").exits(0).says("3000 rounds at a pace of 40ms")
	w.start("run", "tour", "--set=pace=0s", inMemory).exits(0).says("noise starts", "the weights are redesigned", "tomography  conclusive", " 0 false")
}

// The tour is stopped once its suggestions have been followed, and finished without its pace.
func TestTheToursSuggestionsWork(t *testing.T) {
	s := newStack(t, currentCompose)
	s.start("compose", "--image", testImage, "--out=docker-compose.yml").exits(0)
	up := s.compose("up")
	printed := func() string { return up.stdout.String() + up.stderr.String() }
	var things [][]string
	eventually(t, "three things to try", func() bool {
		things = regexp.MustCompile(`(?m)\| +docker compose (.*)$`).FindAllStringSubmatch(printed(), -1)
		return len(things) == 3 && strings.Contains(printed(), "rounds/s")
	})
	if status, _ := fetch(t, "GET", dashboardAddress.FindString(printed()), ""); status != http.StatusOK {
		t.Errorf("the page answers %d", status)
	}
	try := func(i int) *process { return s.compose(strings.Fields(things[i][1])...) }
	try(0).exits(0).says(`byzantine on agent "49"`)
	trace := try(1)
	eventually(t, "a traced round", func() bool { return strings.Contains(trace.stdout.String(), "fresh=") })
	s.awaitCheckpoint(latest)
	try(2).exits(0)
	eventually(t, "the recovery", func() bool {
		return strings.Contains(s.psimesh("status").exits(0).stdout.String(), "1 return to a checkpoint")
	})

	s.compose("stop").exits(0)
	up.wait()
	s.removePace(latest)
	s.compose("up").exits(0).says("completed after 3000 rounds", "tomography  conclusive")
	s.start("replay", latest, inMemory).exits(0)
}
