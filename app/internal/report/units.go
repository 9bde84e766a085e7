package report

import (
	"fmt"
	"strconv"
)

// Number writes a count with its thousands apart.
func Number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Speed writes a number of rounds a second.
func Speed(roundsPerSecond float64) string {
	if roundsPerSecond < 100 {
		return fmt.Sprintf("%.3g rounds/s", roundsPerSecond)
	}
	return Number(int(roundsPerSecond)) + " rounds/s"
}

func byteSize(bytes int64) string {
	size, units := float64(bytes), []string{"B", "kB", "MB", "GB", "TB"}
	for ; size >= 999.5 && len(units) > 1; units = units[1:] {
		size /= 1000
	}
	return fmt.Sprintf("%.3g %s", size, units[0])
}
