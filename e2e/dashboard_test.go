//go:build unix

package e2e

import (
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/psimesh/psimesh/internal/testkit"
)

const watchedRing = `
rounds: forever
pace: 8ms
trials: 4
graph: {kind: ring, agents: 8}
strategy: {step_size: 0.05}
observer: {agents: 4}
`

func TestDashboardFollowsARunAndDisturbsIt(t *testing.T) {
	t.Parallel()
	b, w := newTab(t), newWorkspace(t)
	run := w.startRun("out", watchedRing)
	address := run.dashboard()
	b.do(chromedp.Navigate(address))

	early := b.awaitCurve("true")
	calm := b.awaitCurve("c.LastRound > %f && c.LastDB < -20", early.LastRound+50)
	b.awaitText("#sorted-entries", "linked")

	b.click(spot("agent 5"))
	b.awaitText("#log", "fresh=[4 6]")
	b.click(spot("link 1 – 2"))
	b.click(first("#disturb"))
	w.awaitEvents("out", `"links":[["`, 1)
	b.click(spot("agent 5"))
	b.click(first("#disturb"))
	w.awaitEvents("out", `agent \"5\" went down`, 1)
	b.awaitText("#network svg", "down")

	b.do(chromedp.SetValue(`#add [name=fault]`, "{kind: lsos}"))
	b.click(first("#add button"))
	b.awaitText("#notice", `"loss"`)
	b.do(chromedp.SetValue(`#add [name=fault]`, "noise variance=1"))
	b.click(first("#add button"))
	w.awaitEvents("out", "noise starts on all links", 1)
	b.awaitCurve("c.LastDB > %f", calm.LastDB+10)
	b.awaitText("#learning-curve svg", "noise")

	b.click(first("#pause"))
	b.awaitText("#headline", "paused")
	before := b.awaitCurve("true")
	b.do(chromedp.Reload())
	if after := b.awaitCurve("true"); after.FirstRound > after.LastRound/20 || math.Abs(after.FirstDB-early.FirstDB) > 1.5 || after.LastRound < 0.95*before.LastRound {
		t.Errorf("the curve was %+v at first and %+v before the reload, and is %+v after it", early, before, after)
	}
	b.awaitText("#log", "cut starts")
	b.click(first("#faults li:last-child button"))
	b.click(first("#pause"))
	b.awaitText("#log", "noise has ended")
	b.await(`(log => log.scrollTop + log.clientHeight >= log.scrollHeight - 1)(` + first("#log") + `)`) // though the list of faults has shrunk

	run.signal(os.Interrupt)
	digest := run.exits(0).summary().Digest
	b.awaitText("#ended", "psimesh view out")
	b.awaitText("#facts", digest)
	b.awaitText("#log", "the run is completed")
	b.screenshot("ended")
	b.do(chromedp.Navigate(evaluate[string](b, first("#ended a")+".href")))
	b.awaitText("main", digest)
	b.screenshot("report")
	b.do(chromedp.Navigate("about:blank"))
	b.stayedAt(address)

	report := "file://" + w.path("out", "report.html")
	b.do(chromedp.Navigate(report))
	for _, phrase := range []string{digest, "psimesh replay", "kind: noise", "Links among the taps"} {
		b.awaitText("main", phrase)
	}
	b.stayedAt(report)

	view := w.start("view", ".")
	b.do(chromedp.Navigate(view.dashboard()))
	b.do(chromedp.Click("td a"), chromedp.WaitReady("#facts td"))
	b.awaitText("#facts", digest)
	b.awaitText("#log", "noise has ended")
	if stored := b.awaitCurve("true"); math.Abs(stored.FirstDB-early.FirstDB) > 1.5 || stored.LastRound < 0.95*before.LastRound {
		t.Errorf("view shows the curve %+v, which was %+v", stored, before)
	}
	b.click(first("#report"))
	b.do(chromedp.WaitReady("h2 small"))
	b.awaitText("main", digest)
	b.stayedAt(view.dashboard())
}

func TestOtherSitesCannotUseTheDashboard(t *testing.T) {
	t.Parallel()
	const crash = `{"fault": "{kind: crash, agents: [1]}"}`
	w := newWorkspace(t)
	run := w.startRun("out", watchedRing)
	address := run.dashboard()
	port := strings.TrimPrefix(withoutToken(address), "http://127.0.0.1")
	for _, headers := range [][]string{
		{"Origin", "http://other.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"}, {"Sec-Fetch-Site", "cross-site"},
		{"Host", "other.example" + port}, {"Host", "other.example" + port, "Origin", "http://other.example" + port}, {"Host", "localhost.other.example"},
	} {
		for path, method := range map[string]string{"/": "GET", "/state": "GET", "/logs": "GET", "/metrics": "GET", "/call/fault.add": "POST"} {
			if status, _ := fetch(t, method, dashboardURL(t, address, path), crash, append(headers, "Content-Type", "application/json")...); status != http.StatusForbidden {
				t.Errorf("%s %s with %q gives %d", method, path, headers, status)
			}
		}
	}

	t.Run("in a browser", func(t *testing.T) {
		b := newTab(t)
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!DOCTYPE html><p>Another site") }))
		defer site.Close()
		b.do(chromedp.Navigate(site.URL))
		outcomes := evaluate[[]string](b, fmt.Sprintf(`Promise.all([
			fetch(%[3]q).then(r => r.text()),
			fetch(%[1]q, {method: "POST", body: %[2]q, headers: {"Content-Type": "application/json"}}).then(r => r.text()),
			fetch(%[1]q, {method: "POST", body: %[2]q, mode: "no-cors"}).then(r => r.text()),
		].map(p => p.catch(() => "")))`, dashboardURL(t, address, "/call/fault.add"), crash, dashboardURL(t, address, "/state")))
		if strings.Join(outcomes, "") != "" {
			t.Errorf("another site read %q", outcomes)
		}
	})

	if _, metrics := fetch(t, "GET", withoutToken(address)+"/metrics", ""); !strings.Contains(metrics, `psimesh_agents{scenario="out"} 8`) {
		t.Errorf("/metrics lacks the run:\n%s", metrics)
	}
	// The page's own request works, also through a mapped port, and is the only one that did.
	if status, answer := fetch(t, "POST", dashboardURL(t, address, "/call/fault.add"), crash, "Content-Type", "application/json", "Host", "localhost:8080", "Origin", "http://localhost:8080"); status != http.StatusOK {
		t.Fatalf("the page's own request gives %d: %s", status, answer)
	}
	run.signal(os.Interrupt)
	if faults := run.exits(0).summary().Faults.Faults; len(faults) != 1 {
		t.Errorf("the run has the faults %+v", faults)
	}
}

func TestTheDashboardNeedsTheTokenAndNothingTellsIt(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("out", watchedRing, "--log-level=debug")
	printed := run.dashboard()
	address := withoutToken(printed)
	_, token, _ := strings.Cut(printed, "=")
	view := w.start("view", ".")
	for _, query := range []string{"", "?token=", "?token=" + token[1:], "?token=" + token + "A", "?token=" + strings.Repeat("A", len(token))} {
		for _, target := range []string{
			"GET /", "GET /state", "GET /network", "GET /curves", "GET /ending", "GET /figures", "GET /logs", "GET /assets/../state", "GET /assets/%2e%2e%2fstate", "GET /metrics/../state",
			"POST /call/fault.add", "POST /call/fault.rm", "POST /call/pause", "POST /call/logs.trace", "POST /metrics", "GET /files/out/report.html",
		} {
			method, path, _ := strings.Cut(target, " ")
			for _, server := range []string{address, withoutToken(view.dashboard())} {
				status, answer := fetch(t, method, server+path+query, "true", "Content-Type", "application/json", "Referer", server+"/"+query)
				if status != http.StatusForbidden && status != http.StatusNotFound || strings.Contains(answer, token) {
					t.Errorf("%s%s gives %d: %.100s", target, query, status, answer)
				}
			}
		}
	}
	if status, _ := fetch(t, "GET", address+"/state", "", "Referer", printed); status != http.StatusOK {
		t.Errorf("a link that is followed from the page gives %d", status)
	}

	status, metrics := fetch(t, "GET", address+"/metrics", "")
	if status != http.StatusOK || !strings.Contains(metrics, "psimesh_paused{scenario=\"out\"} 0") {
		t.Errorf("/metrics gives %d:\n%s", status, metrics)
	}
	told := metrics + w.start("status", "out", "--json").exits(0).stdout.String() + w.read("out", ".access")
	run.finish()
	for _, text := range filesUnder(t, w.path("out")) {
		told += text
	}
	if strings.Contains(told, token) {
		t.Error("the token is in the metrics, the status or the run folder")
	}
}

func TestNamesStayText(t *testing.T) {
	t.Parallel()
	names := []string{"<script>", "=1+1", "a.b *", "\x1b[31mred", "<img src=x>"}
	w, edges, faults := newWorkspace(t), "from,to\n", ""
	for i, name := range names {
		edges += name + "," + names[(i+1)%len(names)] + "\n"
		faults += fmt.Sprintf("\n  - {kind: straggler, agents: [%q], to_round: 5}", name)
	}
	run := w.start("run", "--out", "out", "--processes", "2", w.write("names.yaml", fmt.Sprintf(`
rounds: forever
pace: 2ms
graph: {file: %s}
observer: {agents: all, from_round: 1}
faults: %s
`, w.write("edges.csv", edges), faults)))
	address := run.dashboard()
	trace := w.start("logs", "out", "--trace", names[3])
	eventually(t, "a traced round", func() bool { return strings.Contains(trace.stdout.String(), `"a.b *"`) })
	status := w.start("status", "out").exits(0).says(`\x1b[31mred`, "<script>")

	t.Run("in the page", func(t *testing.T) {
		b := newTab(t)
		b.do(chromedp.Navigate(address))
		for _, shown := range []string{"<script>", "=1+1", "a.b *", `\x1b[31mred`, "<img src=x>"} {
			for _, selector := range []string{"#network svg", "#recovered-graph svg", "#log"} {
				b.awaitText(selector, shown)
			}
		}
		for _, label := range []string{"<script>", `\x1b[31mred`} {
			b.click(spot("agent " + label))
			b.click(first("#disturb"))
			b.awaitText("#faults", `on agent "`+label)
		}
		if count := evaluate[int](b, `document.querySelectorAll("body script, img").length`); count > 0 {
			t.Errorf("names made %d elements", count)
		}
		b.stayedAt(address)
	})

	eventually(t, "samples for the observer", func() bool { return strings.Count(trace.stdout.String(), "\n") > 200 })
	run.signal(os.Interrupt)
	for _, p := range []*process{run.exits(0).says(`\x1b[31mred`), trace.exits(0), status, w.start("logs", "out", "--json").exits(0)} {
		if text := p.stdout.String() + p.stderr.String(); strings.Contains(text, "\x1b") {
			t.Errorf("%q prints an escape:\n%q", p.cmd.Args[1:], text)
		}
	}
	if page := w.read("out", "report.html"); strings.Contains(page, "<script") || strings.Contains(page, "<img") || !strings.Contains(page, "&lt;script&gt;") {
		t.Error("the report does not hold the names as text")
	}
	for _, figure := range []string{"network.svg", "recovered-graph.svg"} {
		if texts := svgTexts(t, w.read("out", "plots", figure)); !slices.Contains(texts, "<script>") || !slices.Contains(texts, `\x1b[31mred`) {
			t.Errorf("%s holds the texts %q", figure, texts)
		}
	}
	for file, column := range map[string]string{"estimates.csv": "agent", "links.csv": "from", filepath.Join("plan", "agents.csv"): "agent"} {
		rows := w.table("out", file)
		if !slices.ContainsFunc(rows, func(r row) bool { return r[column] == "'=1+1" }) || slices.ContainsFunc(rows, func(r row) bool { return r[column] == "=1+1" }) {
			t.Errorf("%s would give a spreadsheet a formula", file)
		}
	}
}

func TestStalledWatchersHoldNothingUp(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run := w.startRun("out", "{rounds: forever, graph: {kind: ring, agents: 8}}")
	figures := dashboardURL(t, run.dashboard(), "/figures")
	address := strings.TrimPrefix(withoutToken(run.dashboard()), "http://")

	follower := w.start("logs", "out", "--trace", "3")
	eventually(t, "a traced round", func() bool { return follower.stdout.String() != "" })
	follower.signal(syscall.SIGSTOP)
	// One tab asks for far more than its socket holds and reads nothing. Another never finishes asking.
	for _, requests := range []string{strings.Repeat("GET "+figures+" HTTP/1.1\r\nHost: "+address+"\r\n\r\n", 500), "GET /state HTTP/1.1\r\n"} {
		stalled, err := net.Dial("tcp", address)
		testkit.NoError(t, err)
		defer stalled.Close() //nolint:errcheck // only once the run has exited
		_, err = io.WriteString(stalled, requests)
		testkit.NoError(t, err)
	}

	stalledAt := w.status().Round
	eventually(t, "the run to go on", func() bool { return w.status().Round > stalledAt+3000 })
	if status, answer := fetch(t, "GET", figures, ""); status != http.StatusOK || !strings.Contains(answer, "<svg") {
		t.Errorf("a third tab gets %d: %.200s", status, answer)
	}
	run.signal(os.Interrupt)
	run.exits(0)
	follower.signal(syscall.SIGCONT)
	follower.exits(0)
}
