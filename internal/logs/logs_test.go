package logs

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

func TestTextIsReadableAndSafe(t *testing.T) {
	var line bytes.Buffer
	New(&line, "r", Agent).Warn("bell\a", zap.Int("host", 1), zap.String("agent", "\x1b[2J"), zap.Int("round", 7),
		zap.Float64s("psi", []float64{0.123456789, 2}), zap.Strings("fresh", []string{"a b", "\u202ec"}), zap.String("error", ""))
	want := `agent \x1b[2J warning: round 7: bell\a  psi=[0.12346 2] fresh=["a b" \u202ec]`
	if _, got, _ := strings.Cut(Parse(line.Bytes()).Text(false), " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if torn := Parse([]byte(`{"level":"info","mess`)); !json.Valid(torn.JSON()) || !strings.Contains(torn.Text(false), "damaged") {
		t.Errorf("a torn line gives %s", torn.JSON())
	}
}

func TestStalledConsoleDropsAndCounts(t *testing.T) {
	const written = 40_000
	terminal, out := io.Pipe() // nothing reads it yet
	console := NewConsole(out, zapcore.InfoLevel)
	log := New(console, "r", Observer)
	for range written {
		log.Info("a line")
	}
	go func() { out.CloseWithError(console.Sync()) }()
	text, err := io.ReadAll(terminal)
	if err != nil {
		t.Fatal(err)
	}
	printed, dropped := strings.Count(string(text), "a line"), 0
	for line := range strings.Lines(string(text)) {
		if _, count, found := strings.Cut(line, "observer    warning: dropped log lines  dropped="); found {
			var n int
			if err := json.Unmarshal([]byte(count), &n); err != nil {
				t.Fatal(err)
			}
			dropped += n
		}
	}
	if dropped == 0 || printed+dropped != written {
		t.Errorf("of %d lines, %d were printed and %d counted as dropped", written, printed, dropped)
	}
}

func TestChunksHoldWholeLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	if c, err := ReadChunk(path, 0); err != nil || c.Lines != nil {
		t.Fatalf("a log that has not begun gives %q, %v", c.Lines, err)
	}
	whole := strings.Repeat("short\n", 20_000) + strings.Repeat("x", 3*chunkBytes) + "\nlast\n"
	if err := os.WriteFile(path, []byte(whole+"unfinis"), 0o600); err != nil {
		t.Fatal(err)
	}
	var read []byte
	for c := (Chunk{More: true}); c.More; read = append(read, c.Lines...) {
		var err error
		if c, err = ReadChunk(path, c.Next); err != nil || !bytes.HasSuffix(c.Lines, []byte("\n")) {
			t.Fatalf("a chunk ends in the middle of a line: %v", err)
		}
	}
	if string(read) != whole {
		t.Errorf("read %d bytes of %d", len(read), len(whole))
	}
}

func TestLinesByOrAboutAHost(t *testing.T) {
	hosts, err := ParseHosts([]string{"host-1", "host 3, 5..6"})
	filter, _ := Query{Hosts: hosts}.Filter()
	if err != nil || !slices.Equal(hosts, []int{1, 3, 5, 6}) {
		t.Fatalf("the hosts are %v, %v", hosts, err)
	}
	for line, want := range map[string]bool{
		`{"host":1}`: true, `{"host":0,"message":"waiting for host 1"}`: false, `{"member":"host 3"}`: true,
		`{"message":"waiting for host 0, host 6"}`: true, `{"message":"host 10 is away"}`: false, `{"message":"outage-host-5-2 has ended"}`: true,
	} {
		if filter.Keeps(Parse([]byte(line))) != want {
			t.Errorf("%s is kept: %v", line, !want)
		}
	}
	for _, list := range []string{"-1", "one", "3..1"} {
		if _, err := ParseHosts([]string{list}); err == nil {
			t.Errorf("%s is accepted", list)
		}
	}
}

func TestQueries(t *testing.T) {
	e := Parse([]byte(`{"level":"info","time":"2025-01-31T12:00:00Z","role":"coordinator","round":500,"agents":["3","17"],"message":"went down"}`))
	for query, want := range map[*Query]bool{
		{}: true, {Agents: []string{"17"}}: true, {Agents: []string{"1"}}: false, {Roles: []string{Agent}}: false,
		{Level: "INFO"}: true, {Level: "warning"}: false, {Include: "^went", Exclude: "up"}: true, {Exclude: "down"}: false,
		{Rounds: "500"}: true, {Rounds: "500-"}: true, {Rounds: "-499"}: false, {Rounds: "1..500"}: true, {Rounds: "501:600"}: false,
		{Since: "2025-01-31T13:00:00+01:00"}: true, {Since: "2025-01-31T12:00:01Z"}: false, {Since: "1m"}: false,
	} {
		if filter, err := query.Filter(); err != nil || filter.Keeps(e) != want {
			t.Errorf("%+v keeps the line: %v, want %v (%v)", *query, !want, want, err)
		}
	}
	for _, query := range []Query{{Rounds: "9-1"}, {Rounds: "-"}, {Rounds: "a"}, {Since: "5"}, {Level: "panic"}, {Include: "("}, {Roles: []string{"host"}}} {
		if _, err := query.Filter(); err == nil {
			t.Errorf("%+v is accepted", query)
		}
	}
}
