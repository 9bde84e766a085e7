//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

// prometheus is a real one, on loopback.
type prometheus struct {
	t       *testing.T
	address string
}

// scrape starts a Prometheus with a job for each of the addresses.
func (w *workspace) scrape(jobs map[string]string) prometheus {
	config := "global: {scrape_interval: 500ms, scrape_timeout: 500ms}\nscrape_configs:\n"
	for job, address := range jobs {
		config += fmt.Sprintf("  - {job_name: %s, static_configs: [{targets: [%q]}]}\n", job, address)
	}
	p := prometheus{w.t, unusedAddress(w.t)}
	w.startProgram(testkit.Program(w.t, "prometheus"), "--config.file="+w.write("prometheus.yml", config),
		"--storage.tsdb.path=prometheus", "--web.listen-address="+p.address).awaitStderr("ready to receive web requests")
	return p
}

// shows waits until each query has a result.
func (p prometheus) shows(queries ...string) {
	p.t.Helper()
	for _, query := range queries {
		eventually(p.t, "Prometheus to show "+query, func() bool {
			var answer struct{ Data struct{ Result []any } }
			code, text := fetch(p.t, "GET", "http://"+p.address+"/api/v1/query?query="+url.QueryEscape(query), "")
			if code != http.StatusOK || json.Unmarshal([]byte(text), &answer) != nil {
				p.t.Fatalf("%s: %s", query, text)
			}
			return len(answer.Data.Result) > 0
		})
	}
}
