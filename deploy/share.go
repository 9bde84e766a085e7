package deploy

import (
	"os"
	"runtime"
)

// ShareMachine makes this process a good neighbour to others like it. Threads
// beyond its share of the cores would only spin while those want to work.
//
// Call what it returns as each epoch begins. With far more processes than cores, lockstep does better as a
// batch task with lazy timers, and on the wall clock that would make it skip rounds.
func ShareMachine(processes int) (tune func(lockstep bool)) {
	cores := runtime.GOMAXPROCS(0)
	if processes > 1 && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS((cores-1)/processes + 1)
	}
	tuned := false
	return func(lockstep bool) {
		if oversubscribed := processes > 2*cores; oversubscribed && lockstep != tuned {
			tuned = lockstep
			setBatch(lockstep)
		}
	}
}
