//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

func TestTheRootComposeFileIsCurrent(t *testing.T) {
	t.Parallel()
	root := &workspace{t: t, dir: ".."}
	if root.start("compose").exits(0).stdout.String() != root.read("docker-compose.yml") {
		t.Error("run `go run ./cmd/psimesh compose > docker-compose.yml`")
	}
}

// clone makes the workspace a copy of the repository, whose runs folder belongs to a user who is not root.
func (s *stack) clone() (owner int) {
	s.t.Helper()
	entries, err := os.ReadDir("..")
	testkit.NoError(s.t, err)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !entry.IsDir():
			s.write(name, (&workspace{t: s.t, dir: ".."}).read(name))
		case name != "runs" && name != ".git":
			testkit.NoError(s.t, os.CopyFS(s.path(name), os.DirFS(filepath.Join("..", name))))
		}
	}
	s.write("runs/.gitkeep", "")
	if owner = os.Getuid(); owner == 0 {
		owner = 4321
		testkit.NoError(s.t, os.Chown(s.path("runs"), owner, owner))
	}
	s.env = append(s.env, "PSIMESH_BUILDER="+standInImage)
	return owner
}

func TestTheRootFileUnderOldCompose(t *testing.T)     { testRootFile(newStack(t, oldCompose)) }
func TestTheRootFileUnderCurrentCompose(t *testing.T) { testRootFile(newStack(t, currentCompose)) }

func testRootFile(s *stack) {
	t, owner := s.t, s.clone()
	s.env = append(s.env, "PSIMESH_SCENARIO=./demo") // the tour takes minutes
	s.compose("up").exits(0).says("the run has ended as completed", "hosting agents")
	s.ends("coordinator", "files", "broker", "observer", "host-0", "host-1", "host-2")
	s.start("run", "--out=plain").exits(0)
	s.sameResults(latest, "plain")
	testkit.NoError(t, filepath.WalkDir(s.path("runs", "demo"), func(path string, entry fs.DirEntry, err error) error {
		testkit.NoError(t, err)
		info, err := entry.Info()
		if err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != owner {
			t.Errorf("%s is not the user's", path)
		}
		return err
	}))
	s.compose("down").exits(0)

	// A scenario from elsewhere, whose fault shows only once its graph file is read.
	elsewhere := newWorkspace(t)
	elsewhere.write("my study/data/net.edges", "a b\nb c\n")
	s.env = append(s.env, "PSIMESH_SCENARIO="+elsewhere.path(elsewhere.write("my study/mine.yaml", "{graph: {file: data/net.edges}, observer: {agents: [a, zz]}}")))
	s.compose("up", "--no-build", "--exit-code-from=coordinator").exits(2).says("the run has ended as failed", "mine.yaml", `"zz"`)
	s.ends("files", "broker", "observer", "host-0", "host-1", "host-2")
}

func TestAStoppedStackIsResumed(t *testing.T) {
	s := newStack(t, currentCompose)
	s.up(strings.Replace(slowScenario, "50ms", "500ms", 1), "--hosts=2")
	s.awaitCheckpoint(latest)
	s.compose("stop").exits(0)
	if e := s.ending(latest); e.Status != "interrupted" || e.Rounds != s.savedRound(latest) || s.exitCode("coordinator") != "130" {
		t.Fatalf("ended as %+v, with a checkpoint at round %d", e, s.savedRound(latest))
	}
	s.removePace(latest)
	s.env = append(s.env, "PSIMESH_RESUME="+latest)
	s.compose("up").exits(0)
	s.ends("coordinator")
	s.sameAsInOneProcess(latest)
}

func TestContainersArePausedCutOffAndKilled(t *testing.T) {
	s := newStack(t, currentCompose)
	s.env = append(s.env, "PSIMESH_HOST_TIMEOUT="+hangTimeout.String())
	s.up(endlessScenario, "--hosts=2")
	s.awaitProgress(latest)

	for _, service := range []string{"broker", "coordinator", "observer", "host-1"} {
		eventually(t, service+" to be healthy", func() bool { return s.inspect(service, "{{.State.Health.Status}}") == "healthy" })
	}
	if ports := s.docker("port", s.container("coordinator")); ports != "7373/tcp -> "+s.page || s.docker("port", s.container("broker")) != "" {
		t.Errorf("only the page may be published, on loopback; the coordinator has %q", ports)
	}
	s.psimesh("fault", "ls").exits(0).says("loss")
	s.psimesh("status").exits(0).says("host-1")
	s.psimesh("logs").exits(0).says("hosting agents")
	s.psimesh("observe", "--agents=3", "--from-round=1", "--rounds=50", "--out=runs/seen").exits(0)
	if len(s.table("runs", "seen", "links.csv")) != 3*2 {
		t.Error("observe left no links.csv outside the container")
	}
	printed := dashboardAddress.FindString(s.compose("logs", "coordinator").exits(0).stdout.String())
	for address, want := range map[string]int{printed: http.StatusOK, "http://" + s.page: http.StatusForbidden, "http://" + s.page + "/metrics": http.StatusOK} {
		if status, _ := fetch(t, "GET", address, ""); status != want {
			t.Errorf("%s answers %d, want %d", address, status, want)
		}
	}
	s.start("fault", "ls").exits(2).says("docker compose exec coordinator")
	s.compose("exec", "-T", "observer", "psimesh", "agent").exits(3).says("Authorization Violation")
	s.compose("exec", "-T", "observer", "psimesh", "fault", "ls", "--password-file=/credentials/operator/password").exits(2).says("no such file")

	for i, disturbance := range [][2]func(string){{s.pause, s.unpause}, {s.disconnect, s.reconnect}, {s.kill, s.restart}} {
		s.awaitProgress(latest)
		before := strings.Count(s.read(latest, "events.jsonl"), `\"8\") is silent`)
		disturbance[0]("host-1")
		s.awaitEvents(latest, `\"8\") is silent`, before+1)
		if i == 2 && s.inspect("host-1", "{{.State.Status}}") != "exited" {
			t.Error("a killed container did not stay down")
		}
		disturbance[1]("host-1")
	}
	s.awaitProgress(latest)
	s.interrupt()
	s.ends("coordinator", "broker", "observer", "host-0", "host-1")
	if got := s.ending(latest).Recoveries; got != 1 {
		t.Errorf("%d recoveries, want only that of the kill", got)
	}
	s.sameAsInOneProcess(latest)
}

// seesOnly demands that, of the user's files, only the runs and these are in any container that has a network.
func (s *stack) seesOnly(files ...string) {
	s.t.Helper()
	for _, id := range strings.Fields(s.docker("ps", "--quiet", "--filter=label=com.docker.compose.project="+s.project)) {
		mounts := s.docker("inspect", "--format", `{{.HostConfig.NetworkMode}}{{range .Mounts}}{{if eq .Type "bind"}} {{.Source}}{{end}}{{end}}`, id)
		if fields := strings.Fields(mounts); fields[0] != "none" && len(fields) > 1 && !slices.Equal(fields[1:], []string{s.path("runs")}) {
			s.t.Errorf("a container has the network and mounts %s", mounts)
		}
	}
	seen := s.t.TempDir()
	s.docker("cp", s.container("coordinator")+":/files/.", seen)
	for i := range files {
		files[i] = filepath.Join(seen, files[i])
	}
	if got := slices.Sorted(maps.Keys(filesUnder(s.t, seen))); !slices.Equal(got, slices.Sorted(slices.Values(files))) {
		s.t.Errorf("the coordinator has the files %q", got)
	}
}

func TestAContainerPerAgentOnThreeBrokers(t *testing.T) {
	s := newStack(t, currentCompose)
	s.write("net.edges", "ann bob\nbob cy\n")
	const scenario = "{rounds: forever, pace: 4ms, graph: {file: ../net.edges}, observer: {agents: 3, from_round: 20}}"
	s.write(".env", "SECRET=1\n")
	s.write("study/notes.txt", "mine")
	s.up(scenario, "--hosts=each", "--brokers=3")
	s.awaitProgress(latest)
	s.seesOnly("project/study/scenario.yaml", "project/net.edges")
	s.kill("broker-0")
	s.awaitProgress(latest)
	s.interrupt()
	s.ends("coordinator", "broker-1", "broker-2", "observer", "agent-ann", "agent-bob", "agent-cy")
	if logs := s.compose("logs", "agent-cy").exits(0).stdout.String(); !regexp.MustCompile(`hosting agents.*\bcy\b`).MatchString(logs) {
		t.Errorf("agent-cy does not say whom it holds:\n%s", logs)
	}
	s.start("replay", latest, "--out=again").exits(0)
	s.sameResults(latest, "again")
}

func TestAUsersBinaryPutsItselfInTheImage(t *testing.T) {
	s := newStack(t, oldCompose)
	mine, scenario := s.path("mine"), s.write("mine.yaml", (&workspace{t: t, dir: ".."}).read("examples", "extension", "scenario.yaml"))
	_, err := runAtRoot(nil, "go", "build", "-trimpath", "-gcflags=all=-dwarf=false", "-o", mine, "./examples/extension")
	testkit.NoError(t, err)
	s.start("compose", "--binary", scenario).exits(2).says("not a Linux program", "CGO_ENABLED=0")
	s.startProgram(mine, "compose", scenario, "--hosts=2", "--out=docker-compose.yml").exits(0)
	s.compose("up").exits(0)
	s.ends("coordinator")
	s.startProgram(mine, "run", scenario, "--out=plain").exits(0)
	if got, want := s.ending(latest), s.ending("plain"); got != want {
		t.Errorf("the containers end as %+v, and one process as %+v", got, want)
	}
}

// crash is kill -9 from outside Docker, which then applies its restart policy. `docker kill` would switch that off.
func (s *stack) crash(service string) {
	s.t.Helper()
	pid, err := strconv.Atoi(s.inspect(service, "{{.State.Pid}}"))
	testkit.NoError(s.t, err)
	// Only if the daemon's processes are this machine's is that id the container's.
	if group, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid)); !strings.Contains(string(group), s.container(service)) {
		testkit.Missing(s.t, "the containers' processes are not this machine's")
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		testkit.Missing(s.t, "this user may not kill a container's process")
	}
	eventually(s.t, "Docker to restart "+service, func() bool { return s.inspect(service, "{{.RestartCount}} {{.State.Status}}") == "1 running" })
}

func TestDockerRestartsEachRole(t *testing.T) {
	s := newStack(t, currentCompose)
	s.up(endlessScenario, "--hosts=2")
	for _, service := range []string{"host-1", "observer", "broker", "coordinator"} {
		s.awaitProgress(latest)
		s.crash(service)
	}
	s.awaitProgress(latest)
	s.compose("kill", "coordinator").exits(0)
	s.compose("start", "coordinator").exits(0)
	s.awaitProgress(latest)

	// Prometheus would know the coordinator by its service's name.
	for _, path := range []string{"/metrics", "/"} {
		code, text := fetch(t, "GET", "http://"+s.page+path, "", "Host", "coordinator:7373")
		if scraped := code == http.StatusOK && strings.Contains(text, "psimesh_round"); scraped != (path == "/metrics") {
			t.Errorf("%s answers %d", path, code)
		}
	}
	s.psimesh("stop").wait() // it may end with its container
	s.ends("coordinator", "files", "broker", "observer", "host-0", "host-1")
	s.sameAsInOneProcess(latest)

	s.compose("up").exits(0).says("has finished its run", "docker compose down")
	s.ends("coordinator", "files", "broker", "observer", "host-0", "host-1")
	s.hasRuns(1)
}

func TestAFailedStackIsNotRunAgain(t *testing.T) {
	s := newStack(t, oldCompose)
	s.up(clusterScenario+"expect: {msd_db: {max: -300}}\n", "--hosts=1", "--replicas")
	eventually(t, "Docker to give the coordinator up", func() bool {
		return s.inspect("coordinator", "{{.RestartCount}} {{.State.Status}} {{.State.ExitCode}}") == "5 exited 1"
	})
	s.ends("files", "broker", "observer", "host")
	s.hasRuns(1)
}

func TestAScaledHostIsASpare(t *testing.T) {
	s := newStack(t, currentCompose)
	s.start("compose", s.write("s.yaml", endlessScenario), "--replicas", "--image", testImage, "--out=docker-compose.yml").exits(0)
	s.env = append(s.env, "PSIMESH_HOSTS=2")
	s.compose("up", "--detach", "--scale=host=3").exits(0)
	s.awaitProgress(latest)
	eventually(t, "a spare", func() bool { return strings.Contains(s.psimesh("status").exits(0).stdout.String(), "1 spare host") })
	s.interrupt()
	s.ends("coordinator")
	if codes := s.docker(append([]string{"wait"}, strings.Fields(s.container("host"))...)...); codes != "0\n0\n0" {
		t.Errorf("the hosts exit with %q", codes)
	}
	s.sameAsInOneProcess(latest)
}
