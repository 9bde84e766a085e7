package relay

import (
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// alarm sleeps for microseconds. An idle runtime rounds its own timers up to a millisecond.
type alarm struct {
	*os.File
	timer syscall.RawConn
}

func newAlarm() (*alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("timerfd_create", err)
	}
	a := &alarm{File: os.NewFile(uintptr(fd), "alarm")}
	a.timer, err = a.SyscallConn()
	return a, err
}

// sleep returns early if anything fails, which only makes a batch smaller.
func (a *alarm) sleep(d time.Duration) {
	asleep := false
	_ = a.timer.Read(func(uintptr) (done bool) {
		asleep = !asleep && a.set(d)
		return !asleep
	})
}

// set also moves the end of a sleep that is under way.
func (a *alarm) set(d time.Duration) (ok bool) {
	when := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}
	_ = a.timer.Control(func(fd uintptr) {
		// The call is raw for the same reason as a pipe's.
		_, _, errno := unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, fd, 0, uintptr(unsafe.Pointer(&when)), 0, 0, 0)
		ok = errno == 0
	})
	return ok
}
