package relay

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"
	"unsafe"
)

// pipes is a connection made of two. A socket would cost more to write to, and
// a local one wakes its writer whenever the other end reads.
//
// It calls the kernel behind the runtime's back, which is safe since no call
// blocks. An ordinary call wakes the runtime's monitor thread, which then polls
// every 20 µs.
type pipes struct {
	in, out        *os.File
	reader, writer syscall.RawConn
}

// openPipes returns one end, and the files that the other reads and writes.
func openPipes() (ours net.Conn, theirs []*os.File, err error) {
	theirIn, ourOut, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	ourIn, theirOut, err := os.Pipe()
	if err != nil {
		closeAll(theirIn, ourOut)
		return nil, nil, err
	}
	return join(ourIn, ourOut), []*os.File{theirIn, theirOut}, nil
}

// Inherited is the child's end.
func Inherited() (net.Conn, error) {
	const firstExtraFile = 3
	var files [2]*os.File
	for i := range files {
		fd := firstExtraFile + i
		syscall.CloseOnExec(fd) // a user's program must not keep the line open
		if err := syscall.SetNonblock(fd, true); err != nil {
			return nil, os.NewSyscallError("opening the pipes to the broker", err)
		}
		files[i] = os.NewFile(uintptr(fd), "the pipe to the broker")
	}
	return join(files[0], files[1]), nil
}

func join(in, out *os.File) *pipes {
	// SyscallConn fails only for a nil file.
	reader, _ := in.SyscallConn()
	writer, _ := out.SyscallConn()
	return &pipes{in, out, reader, writer}
}

func (p *pipes) Read(data []byte) (int, error) {
	n, err := transfer(p.reader.Read, syscall.SYS_READ, data)
	if n == 0 && err == nil && len(data) > 0 {
		err = io.EOF
	}
	return n, err
}

func (p *pipes) Write(data []byte) (n int, err error) {
	for err == nil && n < len(data) {
		var more int
		more, err = transfer(p.writer.Write, syscall.SYS_WRITE, data[n:])
		n += more
	}
	return n, err
}

// transfer makes one read or write, once the pipe is ready for it.
func transfer(whenReady func(try func(fd uintptr) bool) error, call uintptr, data []byte) (int, error) {
	var n uintptr
	var errno syscall.Errno
	err := whenReady(func(fd uintptr) bool {
		n, _, errno = syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)))
		return errno != syscall.EAGAIN
	})
	switch {
	case err != nil:
		return 0, err
	case errno != 0:
		return 0, errno
	}
	return int(n), nil
}

func (p *pipes) Close() error                       { return errors.Join(p.in.Close(), p.out.Close()) }
func (p *pipes) LocalAddr() net.Addr                { return &net.UnixAddr{Net: "pipe", Name: "pipe"} }
func (p *pipes) RemoteAddr() net.Addr               { return p.LocalAddr() }
func (p *pipes) SetReadDeadline(t time.Time) error  { return p.in.SetReadDeadline(t) }
func (p *pipes) SetWriteDeadline(t time.Time) error { return p.out.SetWriteDeadline(t) }

func (p *pipes) SetDeadline(t time.Time) error {
	return errors.Join(p.SetReadDeadline(t), p.SetWriteDeadline(t))
}

// closeAll is for what holds nothing that could still be lost.
func closeAll(closers ...io.Closer) {
	for _, c := range closers {
		_ = c.Close()
	}
}
