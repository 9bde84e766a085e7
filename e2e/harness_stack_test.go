package e2e

import (
	"crypto/rand"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

// latest is where a stack's run is, in its workspace.
const latest = "runs/latest"

// oldCompose is Compose 1.29, as Debian has it.
func oldCompose(t *testing.T) []string {
	t.Helper()
	program := testkit.Program(t, "docker-compose")
	if version, err := exec.Command(program, "version", "--short").Output(); err != nil || !strings.HasPrefix(string(version), "1.") {
		testkit.Missing(t, "docker-compose is not Compose 1")
	}
	return []string{program}
}

// currentCompose is the program in PSIMESH_COMPOSE, or else Docker's plugin.
func currentCompose(t *testing.T) []string {
	t.Helper()
	if program := os.Getenv("PSIMESH_COMPOSE"); program != "" {
		return []string{program}
	}
	if exec.Command("docker", "compose", "version").Run() != nil {
		testkit.Missing(t, "there is no `docker compose`, and PSIMESH_COMPOSE names no such program")
	}
	return []string{"docker", "compose"}
}

// stack is a compose project in a workspace. It is taken down when the test ends.
type stack struct {
	*workspace
	program []string
	project string
	page    string // the address that the live page is published at
}

// newStack makes the test parallel, and waits for the image. The stack has no file yet.
func newStack(t *testing.T, program func(*testing.T) []string) *stack {
	t.Helper()
	s := &stack{program: program(t), project: "psimeshtest" + strings.ToLower(rand.Text()[:8])}
	awaitImage := needImage(t)
	t.Parallel()
	awaitImage()
	takeHeavySlot(t)
	s.workspace, s.page = newWorkspace(t), unusedAddress(t)
	_, port, _ := strings.Cut(s.page, ":")
	ownImage := "psimesh-test:" + s.project // in case the stack builds one
	s.env = []string{"PSIMESH_PAGE_PORT=" + port, "PSIMESH_IMAGE=" + ownImage, "COMPOSE_HTTP_TIMEOUT=300"}
	t.Cleanup(func() {
		// A process of the workspace would be killed by a cleanup of its own.
		compose := func(args ...string) ([]byte, error) {
			cmd := exec.Command(s.program[0], s.arguments(args)...)
			cmd.Dir, cmd.Env = s.dir, append(os.Environ(), s.env...)
			return cmd.CombinedOutput()
		}
		if t.Failed() {
			logs, _ := compose("logs", "--no-color", "--tail=30")
			t.Logf("the stack's logs:\n%s", logs)
		}
		if out, err := compose("down", "--volumes", "--remove-orphans", "--timeout=0"); err != nil {
			t.Errorf("taking the stack down: %v\n%s", err, out)
		}
		_ = exec.Command("docker", "rmi", ownImage).Run()
	})
	return s
}

func (s *stack) arguments(args []string) []string {
	return slices.Concat(s.program[1:], []string{"--project-name", s.project}, args)
}

// compose starts a Compose command.
func (s *stack) compose(args ...string) *process {
	s.t.Helper()
	return s.startProgram(s.program[0], s.arguments(args)...)
}

// up saves a scenario in the folder study, writes the file for it with flags for `psimesh compose`, and starts it in the background.
func (s *stack) up(scenario string, flags ...string) {
	s.t.Helper()
	s.start(append([]string{"compose", s.write("study/scenario.yaml", scenario), "--image", testImage, "--out=docker-compose.yml"}, flags...)...).exits(0)
	s.compose("up", "--detach").exits(0)
}

// docker runs a command that must succeed, and returns what it printed.
func (s *stack) docker(args ...string) string {
	s.t.Helper()
	return strings.TrimSpace(s.startProgram("docker", args...).exits(0).stdout.String())
}

// container finds a service's by its labels, since the versions name them differently.
func (s *stack) container(service string) string {
	s.t.Helper()
	return s.docker("ps", "--all", "--quiet", "--filter=label=com.docker.compose.project="+s.project, "--filter=label=com.docker.compose.service="+service)
}

func (s *stack) inspect(service, format string) string {
	s.t.Helper()
	return s.docker("inspect", "--format", format, s.container(service))
}

// kill is kill -9. The container stays down until restart.
func (s *stack) kill(service string)    { s.docker("kill", s.container(service)) }
func (s *stack) restart(service string) { s.docker("start", s.container(service)) }
func (s *stack) pause(service string)   { s.docker("pause", s.container(service)) }
func (s *stack) unpause(service string) { s.docker("unpause", s.container(service)) }

func (s *stack) disconnect(service string) {
	s.docker("network", "disconnect", s.project+"_default", s.container(service))
}

func (s *stack) reconnect(service string) {
	s.docker("network", "connect", "--alias", service, s.project+"_default", s.container(service))
}

// psimesh starts a command such as status in the coordinator's container.
func (s *stack) psimesh(args ...string) *process {
	s.t.Helper()
	return s.compose(append([]string{"exec", "-T", "coordinator", "psimesh"}, args...)...)
}

// interrupt is Ctrl-C for the coordinator, which completes an endless run.
func (s *stack) interrupt() { s.docker("kill", "--signal=INT", s.container("coordinator")) }

// exitCode waits for a service to end.
func (s *stack) exitCode(service string) string { return s.docker("wait", s.container(service)) }

// ends demands that each of the services ends by itself, with 0.
func (s *stack) ends(services ...string) {
	s.t.Helper()
	for _, service := range services {
		if code := s.exitCode(service); code != "0" {
			s.t.Errorf("%s exited with %s", service, code)
		}
	}
}
