package dashboard

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCloseWaitsForNoTab(t *testing.T) {
	entered, release := make(chan struct{}), make(chan struct{})
	defer close(release)
	server, err := Serve(":0", "", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		close(entered)
		<-release
	}))
	if err != nil || !strings.HasPrefix(server.URL(), "http://127.0.0.1:") {
		t.Fatalf("an address without a host gives %q, %v", server.URL(), err)
	}
	go func() {
		<-entered
		server.Close()
	}()
	if response, err := http.Get(server.URL()); err == nil {
		response.Body.Close()
		t.Error("the request outlived the server")
	}
}

func TestHostNames(t *testing.T) {
	local := guard{names: []string{"localhost", ""}}
	published := guard{names: []string{"localhost", "lab.example"}, anyAddress: true}
	for host, want := range map[string][2]bool{
		"127.0.0.1": {true, true}, "::1": {true, true}, "LocalHost": {true, true}, "192.0.2.7": {false, true}, "lab.example": {false, true},
		"": {}, "other.example": {}, "127.0.0.1.other.example": {},
	} {
		if got := [2]bool{local.allowsHost(host), published.allowsHost(host)}; got != want {
			t.Errorf("%q is known on loopback, and when published: %v, want %v", host, got, want)
		}
	}
}

func TestArchiveServesOnlyItsRuns(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"runs/a/scenario.yaml": "", "runs/a/logs.jsonl": "", "runs/a/.access": "private", "runs/a/report.html": "the report",
		"runs/b/scenario.yaml": "", "runs/b/logs.jsonl": "", "runs/b/summary.json": `{"format": 1, "status": "completed"}`, "runs/b/plan/view.bin": "torn",
		"beside/scenario.yaml": "", "beside/report.html": "private",
	} {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	if err := os.Symlink(filepath.Join(dir, "beside"), filepath.Join(dir, "runs", "link")); err != nil {
		t.Fatal(err)
	}
	handler := Archive{filepath.Join(dir, "runs")}.Handler()
	for target, want := range map[string]string{
		"/": "killed", "/state?dir=a": "psimesh resume", "/state?dir=b": "is damaged", "/figures?dir=b": `"drawings":[]`,
		"/files/a/report.html": "the report", "/files/a/.access": "not found", "/files/link/report.html": "", "/state?dir=../beside": "outside",
	} {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, target, nil))
		if body := answer.Body.String(); !strings.Contains(body, want) || strings.Contains(body, "private") {
			t.Errorf("%s gives %q, want %q", target, body, want)
		}
	}
}
