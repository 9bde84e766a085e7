//go:build unix

package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

// markedBlock is a fenced block of a manual page, with one of these comments on the line above it:
//
//	<!-- file NAME -->        save the block under that name
//	<!-- run -->              run it with sh -e; it must succeed
//	<!-- run exit=3 -->       it must end with that status
//	<!-- run needs=python3 -->  skip the rest of the page without that program
//	<!-- output -->           each line must appear in what the last run printed; … stands for any text
//
// A page's blocks share one folder, which starts with a copy of examples/.
var markedBlock = regexp.MustCompile("(?ms)^<!-- (file|run|output)\\b([^\n]*?)-->\n+```[^\n]*\n(.*?)^```$")

func TestCommandsInTheDocsWork(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("the pages' runs take some seconds")
	}
	pages, err := filepath.Glob("../docs/*.md")
	pages = append(pages, "../README.md")
	testkit.NoError(t, err)
	for _, path := range pages {
		text, err := os.ReadFile(path)
		testkit.NoError(t, err)
		blocks := markedBlock.FindAllStringSubmatch(string(text), -1)
		if marks := regexp.MustCompile(`(?m)^\s*<!-- *(file|run|output)\b`).FindAll(text, -1); len(marks) != len(blocks) {
			t.Errorf("%s has %d marks, but only %d stand unindented above a fenced block", path, len(marks), len(blocks))
		}
		if len(blocks) == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			followPage(t, "../examples", blocks)
		})
	}
}

func followPage(t *testing.T, examples string, blocks [][]string) {
	dir := t.TempDir()
	testkit.NoError(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(examples)))
	var printed string
	for _, block := range blocks {
		switch arguments, body := strings.TrimSpace(block[2]), block[3]; block[1] {
		case "file":
			path := filepath.Join(dir, arguments)
			testkit.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
			testkit.NoError(t, os.WriteFile(path, []byte(body), 0o644))
		case "run":
			printed = runBlock(t, dir, body, strings.Fields(arguments))
		case "output":
			checkPrinted(t, printed, body)
		}
	}
}

func runBlock(t *testing.T, dir, script string, options []string) (printed string) {
	wantStatus := 0
	for _, option := range options {
		switch key, value, _ := strings.Cut(option, "="); key {
		case "needs":
			testkit.Program(t, value)
		case "exit":
			wantStatus, _ = strconv.Atoi(value)
		default:
			t.Fatalf("unknown option %q", option)
		}
	}
	// A file, unlike a pipe, lets a block leave a run in the background for the next.
	log, err := os.Create(filepath.Join(t.TempDir(), "printed"))
	testkit.NoError(t, err)
	defer func() { _ = log.Close() }()
	ctx, cancel := context.WithTimeout(t.Context(), hangTimeout)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-ec", script)
	shell.Dir, shell.Stdout, shell.Stderr = dir, log, log
	shell.Env = append(os.Environ(), "NO_COLOR=1", "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"))
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	testkit.NoError(t, shell.Start())
	_ = shell.Wait() // judged by its status
	if group := -shell.Process.Pid; syscall.Kill(group, 0) == nil {
		t.Cleanup(func() { _ = syscall.Kill(group, syscall.SIGKILL) })
	}
	text, _ := os.ReadFile(log.Name())
	if status := shell.ProcessState.ExitCode(); status != wantStatus {
		t.Fatalf("%s\nended with status %d, not %d:\n%s", script, status, wantStatus, text)
	}
	return string(text)
}

func checkPrinted(t *testing.T, printed, shown string) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for line := range strings.Lines(shown) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(squeeze(line)), "…", ".*")
		if !regexp.MustCompile(pattern).MatchString(squeeze(printed)) {
			t.Errorf("the page shows %q, but the commands printed:\n%s", line, printed)
		}
	}
}
