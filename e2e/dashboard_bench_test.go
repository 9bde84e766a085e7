package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os/exec"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/psimesh/psimesh/coordinator/result"
)

// BenchmarkOpenPage runs a long demo with and without Chromium on its page, in
// turns. The loss of speed includes the browser's own use of this machine.
func BenchmarkOpenPage(b *testing.B) {
	browser := newTab(b)
	var speed, cpu [2]float64
	for b.Loop() {
		for _, open := range []int{0, 1, 1, 0} {
			var stdout bytes.Buffer
			run := exec.CommandContext(b.Context(), binary, "run", "--json", "--set", "rounds=15000", "--out", b.TempDir())
			run.Stdout = &stdout
			stderr, err := run.StderrPipe()
			if err != nil || run.Start() != nil {
				b.Fatal("cannot start the run")
			}
			for lines := bufio.NewScanner(stderr); open == 1 && lines.Scan(); {
				if address := dashboardAddress.FindString(lines.Text()); address != "" {
					browser.do(chromedp.Navigate(address), chromedp.WaitReady("#learning-curve svg"))
					break
				}
			}
			_, _ = io.Copy(io.Discard, stderr)
			var s result.Summary
			if run.Wait() != nil || json.Unmarshal(stdout.Bytes(), &s) != nil {
				b.Fatalf("the run failed: %s", &stdout)
			}
			browser.do(chromedp.Navigate("about:blank"))
			speed[open] += s.RoundsPerSecond
			cpu[open] += (run.ProcessState.UserTime() + run.ProcessState.SystemTime()).Seconds()
		}
	}
	b.ReportMetric(100*(1-speed[1]/speed[0]), "%slower")
	b.ReportMetric(100*(cpu[1]/cpu[0]-1), "%more-CPU-in-psimesh")
}
