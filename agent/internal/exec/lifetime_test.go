package exec

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/psimesh/psimesh/agent/learn"
	"github.com/psimesh/psimesh/internal/testkit"
)

// lifeline returns an address for a stubborn program, and a function that waits
// for it to start, calls end, and waits for it to die.
func lifeline(t *testing.T) (string, func(end func())) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux ends a program with its parent")
	}
	t.Setenv("TMPDIR", t.TempDir())
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String(), func(end func()) {
		conn := testkit.Must(listener.Accept())
		defer conn.Close() //nolint:errcheck // it only ends a survivor
		end()
		_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
		if _, err := io.ReadAll(conn); err != nil {
			t.Errorf("the program lives on: %v", err)
		}
	}
}

func folders() []string {
	return testkit.Must(filepath.Glob(filepath.Join(os.TempDir(), folderPattern)))
}

func TestCloseFreesCallersAndLeavesNothing(t *testing.T) {
	address, outlive := lifeline(t)
	x, failed := newTask(t, playing("wrapper", address)...), make(chan error)
	go func() {
		_, err := gradient(x, learn.Step{}, 0, 0)
		failed <- err
	}()
	outlive(func() { _ = x.Close() })
	if err := <-failed; !errors.Is(err, errClosed) || len(folders()) > 0 {
		t.Errorf("the caller got %v; folders left: %q", err, folders())
	}
}

func TestAKilledHostLeavesNothing(t *testing.T) {
	address, outlive := lifeline(t)
	command := playing("host", address)
	host := exec.Command(command[0], command[1:]...)
	testkit.Must(0, host.Start())
	outlive(func() { _, _ = host.Process.Kill(), host.Wait() })

	living := testkit.Must(newTask(t, playing("echo")...).running())
	for _, path := range folders() {
		testkit.Must(0, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	}
	removeAbandonedFolders()
	if left := folders(); !slices.Equal(left, []string{living.cmd.Dir}) {
		t.Errorf("folders left: %q; want only the living program's", left)
	}
}
