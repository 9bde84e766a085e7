//go:build !amd64 || purego

package kernel

// Without assembly, every lane is left to the portable loops.

func below(LaneSet, []float64, float64) int { return 0 }

func atMost(LaneSet, []int32, int32) int { return 0 }

func fill(LaneSet, []int32, int32) int { return 0 }

func copyLanes(_ LaneSet, _, _ []float64, _, _ int) int { return 0 }

func addDelays(_ []int32, _ []float64, _, _ float64, _ int32) (done, raised, sum int) { return 0, 0, 0 }

func setDue(_, _ []int32, _, _ int32) int { return 0 }

func arrive(_ LaneSet, _, _ []int32, _, _ int32) (done, arrived int, next int32) { return 0, 0, Never }

func ages(_ LaneSet, _, _ []int32, _ int32) (done, positive, sum int, largest int32) {
	return 0, 0, 0, 0
}

func largest([]int64, []float64, int) int { return 0 }

func addLevels(_, _ []float64, _ []byte, _, _ uint, _ float64) int { return 0 }
