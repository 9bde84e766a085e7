package machine

import (
	"errors"

	"golang.org/x/sys/unix"
)

func fromResourceLimits() (uint64, error) {
	var space, data unix.Rlimit
	err := errors.Join(unix.Getrlimit(unix.RLIMIT_AS, &space), unix.Getrlimit(unix.RLIMIT_DATA, &data))
	return min(space.Cur, data.Cur, 1<<62), err
}
