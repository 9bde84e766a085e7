package exec

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
	"unicode"
)

const (
	// grace is how long a program has to end by itself once its input is closed.
	grace       = time.Second
	stderrBytes = 2 << 10
)

// process is a running program, with a working folder of its own.
type process struct {
	cmd           *exec.Cmd
	stdin, stdout *os.File
	stderr        tail
	folder        *os.File
	exited        chan struct{}
}

func launch(command []string, cargo []byte) (*process, error) {
	p := &process{cmd: exec.Command(command[0], command[1:]...), exited: make(chan struct{})}
	p.cmd.Stderr, p.cmd.WaitDelay, p.cmd.SysProcAttr = &p.stderr, grace, ownGroup()

	// Our own pipes, unlike those of exec.Cmd, stay readable after the program ends.
	in, stdin, inErr := os.Pipe()
	stdout, out, outErr := os.Pipe()
	p.stdin, p.stdout, p.cmd.Stdin, p.cmd.Stdout = stdin, stdout, in, out
	defer closeAll(in, out)

	err := errors.Join(inErr, outErr)
	if err == nil {
		p.folder, err = newFolder(cargo)
	}
	if err != nil {
		p.hangUp()
		return nil, err
	}
	p.cmd.Dir = p.folder.Name()
	started := make(chan error)
	go p.run(started)
	if err := <-started; err != nil {
		p.end()
		return nil, err
	}
	return p, nil
}

func (p *process) run(started chan<- error) {
	// Linux kills the program when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := p.cmd.Start()
	started <- err
	if err == nil {
		_ = p.cmd.Wait() // ProcessState has the outcome
		killGroup(p.cmd.Process)
	}
	close(p.exited)
}

// hangUp ends any read or write in progress, and tells the program to end.
func (p *process) hangUp() { closeAll(p.stdin, p.stdout) }

// end leaves nothing of the program behind.
func (p *process) end() {
	p.hangUp()
	select {
	case <-p.exited:
	case <-time.After(grace):
		killGroup(p.cmd.Process)
		<-p.exited
	}
	removeFolder(p.folder)
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // pipes and folders have nothing to flush
	}
}

// tail keeps the end of what is written to it.
type tail struct {
	data []byte
	cut  bool
}

func (t *tail) Write(data []byte) (int, error) {
	t.data = append(t.data, data...)
	if extra := len(t.data) - stderrBytes; extra > 0 {
		t.data, t.cut = t.data[:copy(t.data, t.data[extra:])], true
	}
	return len(data), nil
}

// String returns the text without what a terminal would obey.
func (t *tail) String() string {
	text := strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			return r
		}
		return -1
	}, strings.TrimSpace(string(t.data)))
	if t.cut {
		return "…" + text
	}
	return text
}
