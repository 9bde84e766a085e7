//go:build unix

package e2e

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/psimesh/psimesh/internal/testkit"
)

func TestTheDashboardExplainsCurvesHostsAndStalls(t *testing.T) {
	t.Parallel()
	const curve = "#learning-curve .drawing"
	b, w := newTab(t), newWorkspace(t)
	run := w.startRun("out", `
rounds: forever
pace: 5ms
trials: 8
graph: {kind: geometric, agents: 30, radius: 0.45}
strategy: {step_size: 0.02}
faults: [{kind: noise, variance: 0.01, from_round: 300, to_round: 400}, {kind: crash, agents: [3], from_round: 500}]
`, "--processes=3")
	b.do(chromedp.Navigate(run.dashboard()))
	b.awaitCurve("c.LastRound > 700")

	host := w.child("out", "host 2")
	testkit.NoError(t, host.Signal(syscall.SIGSTOP))
	defer host.Signal(syscall.SIGCONT) //nolint:errcheck // it has gone, unless the test failed
	b.awaitText("#cause", `host 2 (agents "20" to "29") has been silent`)
	b.awaitText("#hosts", "host 2 silent")
	b.screenshot("stalled")
	testkit.NoError(t, host.Signal(syscall.SIGCONT))
	b.await(first("#cause") + ".hidden")
	b.click(first("#pause"))
	b.awaitText("#headline", "paused")

	b.click(button("#hosts", "host 1"))
	b.awaitText("#log", "hosting agents")
	if log := evaluate[string](b, first("#log")+".textContent"); strings.Contains(log, "host 0 ") || !strings.Contains(log, "host 1 ") {
		t.Errorf("the log of host 1 is %s", log)
	}
	b.await(`[...document.querySelectorAll("#spots circle")].map(c => getComputedStyle(c).stroke === "rgba(0, 0, 0, 0)" ? "-" : "o").join("") === "----------oooooooooo----------"`)
	b.click(button("#hosts", "host 1"))
	b.click(first("#by-host"))

	b.point(curve, 0.55)
	b.awaitText(".tip", "MSD (dB) at round")
	tip := evaluate[string](b, first(".tip")+".innerText")
	b.screenshot("page")

	whole := b.awaitCurve("true")
	b.drag(curve, 0.4, 0.6)
	b.awaitCurve("c.FirstRound > %f && c.LastRound < %f", 0.2*whole.LastRound, 0.7*whole.LastRound)
	b.prefer("dark")
	b.await(`getComputedStyle(document.body).backgroundColor === "rgb(13, 17, 23)"`)
	b.screenshot("zoomed-in-the-dark")
	b.click(button("#learning-curve", "Reset zoom"))
	b.awaitCurve("c.FirstRound < 10")
	b.click(button("#learning-curve", "seconds"))
	b.awaitText(curve, "time at the pace (s)")
	if timed := b.awaitCurve("true"); math.Abs(timed.LastRound/whole.LastRound/0.005-1) > 0.15 {
		t.Errorf("round %.0f is drawn at %.2f s", whole.LastRound, timed.LastRound)
	}
	b.screenshot("timed")
	b.stayedAt(run.dashboard())
	run.finish()

	read := regexp.MustCompile(`round (\d+), ([\d.]+) s\s+−([\d.]+) from the optimum`).FindStringSubmatch(tip)
	if read == nil {
		t.Fatalf("the reading is %q", tip)
	}
	round, _ := strconv.Atoi(read[1])
	stored := w.table("out", "curves.csv")[round-1]
	if want := fmt.Sprintf("%.4g", -10*math.Log10(stored.number("msd"))); read[3] != want || read[2] != fmt.Sprintf("%.6g", 0.005*float64(round)) {
		t.Errorf("the reading is %q, and curves.csv has −%s dB in %v", tip, want, stored)
	}
}

func TestTheDashboardNamesTheWorstAgentsOfALargeNetwork(t *testing.T) {
	t.Parallel()
	b, w := newTab(t), newWorkspace(t)
	w.run("out", `
rounds: 200
trials: 8
graph: {kind: ring, agents: 400}
weights: {rule: identity}
task: {noise_variance: {default: 0.001, 77: 100, 301: 3}}
strategy: {step_size: 0.05}
`, "--processes=2")
	b.do(chromedp.Navigate(w.start("view", "out").dashboard()))
	b.awaitText("#worst", "dB")
	worst := evaluate[[]string](b, `[...document.querySelectorAll("#worst b")].map(b => b.textContent)`)
	if len(worst) != 10 || !slices.Equal(worst[:2], []string{"77", "301"}) {
		t.Errorf("the worst agents are %q", worst)
	}
	b.click(button("#worst", "301"))
	b.awaitText("#chosen", "agent 301, host 1")
	b.screenshot("large")
	b.do(chromedp.SendKeys("#filter [name=agent]", ",9999"))
	b.awaitText("#notice", `unknown agent "9999"`)
}

func TestTheDashboardFollowsAComparison(t *testing.T) {
	t.Parallel()
	b, w := newTab(t), newWorkspace(t)
	run := w.startRun("out", `
rounds: 300
trials: 8
graph: {kind: ring, agents: 8}
cases:
  cautious: {strategy: {step_size: 0.02}}
  bold: {strategy: {step_size: 0.1}}
  lengthy: {rounds: 100000, pace: 10ms}
  never: {}
`)
	address := run.dashboard()
	b.do(chromedp.Navigate(address))
	b.awaitText("#comparison", "run 3 of 4: lengthy")
	b.awaitText("#compared-curves svg", "cautious")
	b.awaitText("#compared-curves svg", "bold")
	b.await(first("#comparison progress") + ".value > 0.5 && " + first("#comparison progress") + ".value < 0.6")
	b.awaitCurve("true")
	b.point("#compared-curves .drawing", 0.7)
	b.awaitText(".tip", "bold")
	b.screenshot("comparison")

	run.signal(os.Interrupt)
	run.exits(130)
	b.awaitText("#comparison", "interrupted: 2 of 4 runs have ended")
	b.do(chromedp.Navigate(evaluate[string](b, first("#ended a")+".href")))
	b.awaitText("main", "Learning curves")
	b.stayedAt(address)
}
