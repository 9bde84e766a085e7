package exec

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"time"

	"go.uber.org/zap"
)

// grace is how long a program has to end by itself once its input is closed.
const grace = time.Second

// process is a running program, with a working folder of its own.
type process struct {
	cmd           *exec.Cmd
	stdin, stdout *os.File
	stderr        stderr
	folder        *os.File
	exited        chan struct{}
}

func launch(command []string, cargo []byte, log *zap.Logger) (*process, error) {
	p := &process{cmd: exec.Command(command[0], command[1:]...), stderr: stderr{log: log}, exited: make(chan struct{})}
	p.cmd.Stderr = &p.stderr
	p.cmd.WaitDelay = grace
	p.cmd.SysProcAttr = ownGroup()

	// Our own pipes, unlike those of exec.Cmd, stay readable after the program ends.
	in, stdin, inErr := os.Pipe()
	stdout, out, outErr := os.Pipe()
	p.stdin, p.stdout = stdin, stdout
	p.cmd.Stdin, p.cmd.Stdout = in, out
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
		p.stderr.flush()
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
