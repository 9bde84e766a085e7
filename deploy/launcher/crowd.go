package launcher

import (
	"os"
	"runtime"
)

// ToACore returns how many of some processes the busiest core has to run.
func ToACore(processes int) int { return (processes-1)/runtime.GOMAXPROCS(0) + 1 }

// Crowded reports whether so many processes do better as batch tasks.
func Crowded(processes int) bool { return ToACore(processes) > 2 }

// ShareMachine makes this process a good neighbour to others like it. Threads
// beyond its share of the cores would only spin while those want to work.
func ShareMachine(processes int) {
	if Crowded(processes) {
		joinCrowd()
	}
	if processes > 1 && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS((runtime.GOMAXPROCS(0)-1)/processes + 1)
	}
}
